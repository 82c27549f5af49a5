package cli

import "testing"

func TestTheHeapGrowsLessTheLargerItIs(t *testing.T) {
	for liveMB, wantMB := range map[int]int{7: 28, 14: 28, 100: 500, 256: 768, 1000: 2000} {
		if goal := liveMB + liveMB*percentFor(liveMB<<20)/100; goal != wantMB {
			t.Errorf("a heap of %d MB is collected at %d MB, want %d", liveMB, goal, wantMB)
		}
	}
}
