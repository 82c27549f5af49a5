package record

import "testing"

func TestAnEndlessRunListsRecordingsUpToTheLimit(t *testing.T) {
	const most = 1000
	for _, c := range []struct {
		saved   int
		endless bool
		first   int
	}{{most, true, 1}, {most + 1, true, 2}, {most + 1, false, 1}} {
		var list SavedList
		for i := range c.saved {
			list.add(Info{Frames: i + 1}, c.endless)
		}
		if list.Count != c.saved || list.Latest[0].Frames != c.first || len(list.Latest) != c.saved-c.first+1 {
			t.Errorf("%+v: %d of %d are listed, from %d", c, len(list.Latest), list.Count, list.Latest[0].Frames)
		}
	}
}
