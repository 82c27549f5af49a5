package stats

import (
	"testing"
	"time"
)

func TestTimePausedAndTheSpeedOfTheLink(t *testing.T) {
	const longest = 0xffff // 335.5 us at 100 Gb/s
	us := int64(time.Microsecond)
	for _, c := range []struct {
		name       string
		every      int64
		quanta     func(n int) uint64
		carried    float64
		wantLink   LinkSpeed
		wantPaused Paused
	}{
		{"renewed at a steady pace", 200 * us, func(int) uint64 { return longest }, 90e9, LinkSpeed{100e9, 100e9}, Paused{4000 * us, 4000 * us}},
		{"ended by resumes", 10 * us, func(n int) uint64 { return uint64(1-n%2) * longest }, 11e9, LinkSpeed{25e9, 800e9}, Paused{100 * us, 100 * us}},
		{"too far apart to join up", 1000 * us, func(int) uint64 { return 1000 }, 380e9, LinkSpeed{400e9, 800e9}, Paused{20 * 640, 20 * 1280}},
	} {
		p := &pauser{paused: make([]int64, len(linkSpeeds))}
		for n := range 20 {
			p.take(int64(n)*c.every, c.quanta(n), linkSpeeds)
		}
		link := boundSpeed(linkSpeeds, c.carried, []*pauser{p})
		if got := p.until(20*c.every, linkSpeeds, link); link != c.wantLink || got != c.wantPaused {
			t.Errorf("%s: a link of %v is paused for %v, want %v and %v", c.name, link, got, c.wantLink, c.wantPaused)
		}
	}
}

func TestBursts(t *testing.T) {
	var m meter
	for _, step := range []int64{0, 1, 1, 2, 7, 9, 10} {
		m.add(step, 1000)
	}
	if got, want := m.flow(), (Flow{Bytes: 7000, PeakRate: 160e6, Bursts: 3, LargestBurst: 4000}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
