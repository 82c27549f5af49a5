package extract

import (
	"os"
	goruntime "runtime"
	"slices"
	"testing"
)

func TestExtractsAreTheSameOnAnyNumberOfCores(t *testing.T) {
	defer goruntime.GOMAXPROCS(goruntime.GOMAXPROCS(0))
	// The distances change, so that some guesses are wrong.
	trace := judgeSpaced(t, []int{3, 3, 10, 3, 3, 3, 40, 40, 3, 10, 100, 3, 3, 40, 3})
	write := func(cores int) (files []string) {
		goruntime.GOMAXPROCS(cores)
		folder := Folder{Path: t.TempDir()}
		for _, x := range must(folder.Write(t.Context(), trace)) {
			files = append(files, string(must(os.ReadFile(x.Path))))
		}
		return files
	}
	alone := write(1)
	if len(alone) != 15 || !slices.Equal(alone, write(8)) {
		t.Errorf("one core gives %d extracts, and eight give others", len(alone))
	}
}
