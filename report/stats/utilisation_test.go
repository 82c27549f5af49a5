package stats

import "testing"

func TestEachDirectionOfEachChannelIsCountedApart(t *testing.T) {
	type frame struct{ channel, src, dst int }
	for name, c := range map[string]struct {
		frames           []frame
		busiest, unknown int
	}{
		"both ways":          {[]frame{{0, 1, 2}, {0, 2, 1}, {0, 1, 2}}, 2, 0},
		"a host and peers":   {[]frame{{0, 5, 1}, {0, 5, 9}, {0, 7, 5}, {0, 5, 7}, {0, 1, 5}}, 3, 0},
		"two channels":       {[]frame{{0, 1, 2}, {7, 1, 2}, {7, 1, 2}}, 2, 0},
		"no addresses":       {[]frame{{0, 0, 0}, {0, 1, 2}, {0, 0, 0}}, 3, 2},
		"unrelated pairs":    {[]frame{{0, 1, 2}, {0, 3, 4}, {0, 4, 3}}, 3, 2},
		"more than one link": {[]frame{{0, 1, 2}, {0, 1, 3}, {0, 2, 3}}, 3, 1},
	} {
		d, total := newDirections(), linkBytes{}
		for _, f := range c.frames {
			total.add(d.charge(f.channel, address{Low: uint64(f.src)}, address{Low: uint64(f.dst)}, 1), 1)
		}
		if total.busiest() != c.busiest || d.unknown != c.unknown {
			t.Errorf("%s: %v, with %d unknown", name, total, d.unknown)
		}
	}
}
