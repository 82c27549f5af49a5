package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Advice says what to do about a problem.
type Advice struct {
	Hint string
	// Replacements are what might be written instead.
	Replacements []string
}

// Or returns the advice, or a hint if there is none.
func (a Advice) Or(hint string) Advice { return Advice{cmp.Or(a.Hint, hint), a.Replacements} }

// Meant advises replacements. Its hint names the first.
func Meant(texts ...string) Advice { return Advice{fmt.Sprintf("did you mean %q?", texts[0]), texts} }

// Suggest returns `did you mean "x"?` for the candidate nearest to name, or "" if none is near.
func Suggest(name string, candidates []string) string { return Spelling(name, candidates).Hint }

// Spelling advises the candidates nearest to name, or nothing if none is near.
func Spelling(name string, candidates []string) Advice {
	const longestName, mostReplacements = 100, 5
	if len(name) > longestName {
		return Advice{}
	}
	want := fold(name)
	var best []string
	bestDistance := min(len(want)/3+2, len(want))
	for _, candidate := range candidates {
		have := fold(candidate)
		d := distance(want, have)
		if len(want) >= 3 && strings.Contains(have, want) {
			d = min(d, len(want)/3+1)
		}
		if d < bestDistance {
			best, bestDistance = []string{candidate}, d
		} else if d == bestDistance && best != nil {
			best = append(best, candidate)
		}
	}
	if best == nil {
		return Advice{}
	}
	best = slices.Compact(slices.Sorted(slices.Values(best)))
	return Meant(best[:min(len(best), mostReplacements)]...)
}

// fold drops the differences that people forget: case and underscores.
func fold(s string) string { return strings.ToLower(strings.ReplaceAll(s, "_", "")) }

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b string) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := 1; i <= len(a); i++ {
		row[0] = i
		for j := 1; j <= len(b); j++ {
			cost := 1
			if a[i-1] == b[j-1] {
				cost = 0
			}
			row[j] = min(last[j]+1, row[j-1]+1, last[j-1]+cost)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				row[j] = min(row[j], older[j-2]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}
