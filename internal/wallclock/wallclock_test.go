package wallclock

import (
	"testing"
	"time"
)

func TestMoments(t *testing.T) {
	const newYear = 1767225600 * time.Second // date -ud 2026-01-01 +%s
	zone := time.FixedZone("", 2*60*60)
	for text, want := range map[string]time.Duration{
		"2026-01-01 02:00:00.000000001": 1, "2026-01-01T00:00:01Z": time.Second, "2026-01-01 00:00:00,5 UTC": 500 * time.Millisecond,
		"2026-01-01T05:30:00+05:30": 0, "2025-12-31 19:00 -0500": 0, "Jan  1, 2026 00:00:02.000000000 UTC": 2 * time.Second,
		"@1767225600.000000007": 7, "02:01": time.Minute, "23:59:59Z": -time.Second, "23:00:00": -3 * time.Hour,
		"Dec 31 23:00:00": -3 * time.Hour, "Jan  2 02:00:00": 24 * time.Hour,
	} {
		m, err := Parse(text, zone)
		if got := time.Duration(m.Near(int64(newYear))) - newYear; err != nil || got != want {
			t.Errorf("%q is %v after the new year, want %v: %v", text, got, want, err)
		}
	}
	for _, text := range []string{"", "12", "1.5s", "25:00", "2026-02-30 10:00", "9999-01-01 00:00", "08:20:12 CEST", "@", "@1h2", "@99999999999"} {
		if _, err := Parse(text, zone); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}
