package html

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/report/internal/web"
)

type (
	text  = web.Text
	prose = web.Prose
)

// tally gives "2 passed, 1 failed" for the counts that are not zero.
func tally(counts []int, names ...string) string {
	var parts []string
	for i, n := range counts {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", names[i]))
		}
	}
	return strings.Join(parts, ", ")
}
