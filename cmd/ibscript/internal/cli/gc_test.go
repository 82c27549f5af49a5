package cli

import "testing"

func TestTheHeapGrowsLessTheLargerItIs(t *testing.T) {
	for _, liveMB := range []int{7, 14, 20, 22, 100, 1000} {
		least, most := liveMB*5/4, max(liveMB*5/4, liveMB+32)
		if goal := liveMB + liveMB*percentFor(liveMB<<20)/100; goal < least || goal > most {
			t.Errorf("a heap of %d MB is collected at %d MB, want %d to %d", liveMB, goal, least, most)
		}
	}
}

func TestASmallHeapStaysWithinWhatStartUpTouched(t *testing.T) {
	for liveMB := 1; liveMB <= 24; liveMB++ {
		if goal := liveMB + liveMB*percentFor(liveMB<<20)/100; goal > 36 {
			t.Errorf("a heap of %d MB is collected at %d MB, want at most 36", liveMB, goal)
		}
	}
}
