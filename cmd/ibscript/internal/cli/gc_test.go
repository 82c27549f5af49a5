package cli

import "testing"

func TestTheHeapGrowsLessTheLargerItIs(t *testing.T) {
	for liveMB, wantMB := range map[int]int{7: 28, 14: 28, 20: 52, 100: 132, 1000: 1250} {
		if goal := liveMB + liveMB*percentFor(liveMB<<20)/100; goal != wantMB {
			t.Errorf("a heap of %d MB is collected at %d MB, want %d", liveMB, goal, wantMB)
		}
	}
}
