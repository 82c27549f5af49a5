package tracefile

import (
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func TestALogInAFolderIsJudgedByItsLinesUpToTheLimit(t *testing.T) {
	const entry = "[May 02 01:00:00 000000][1][0x01 0x10] -> (a.cpp,1,f): text\n"
	for others, want := range map[int]bool{499: true, 500: false} {
		log, err := hw.NewReader(strings.NewReader(strings.Repeat("prose\n", others) + strings.Repeat(entry, 2000)))
		if err != nil || IsTrace(log) != want {
			t.Errorf("after %d other lines, want %t: %v", others, want, err)
		}
	}
}
