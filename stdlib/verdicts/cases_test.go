package verdicts

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/runtime"
)

// verdictCase is an entry of cases.json. The README beside that file explains the keys.
type verdictCase struct {
	File, About string
	Checks      []caseCheck
}

type caseCheck struct {
	Args      []string
	Want      string
	Frames    []int
	Says      string
	NeverSays string `json:"never_says"`
	AtMost    *int   `json:"at_most"`
}

var checksByArgs = map[string]checks{"": plain, "--lossless": lossless, "--exact": exact}

func TestCases(t *testing.T) { checkCases(t, "verdicts") }

func TestFabricCases(t *testing.T) { checkCases(t, "fabric") }

func checkCases(t *testing.T, folder string) {
	for _, c := range testenv.Sample(readJSON[[]verdictCase](t, testenv.Captures(t, folder, "cases.json")), 10) {
		for _, check := range c.Checks {
			t.Run(c.File+strings.Join(check.Args, ""), func(t *testing.T) {
				t.Parallel()
				run, known := checksByArgs[strings.Join(check.Args, " ")]
				if !known {
					t.Fatalf("checksByArgs lacks %q", check.Args)
				}
				got := run.verify(t, readFrames(t, testenv.Captures(t, folder, c.File)))
				check.compare(t, got)
				if t.Failed() {
					t.Logf("%s\ngot %s", c.About, got)
				}
			})
		}
	}
}

func (c caseCheck) compare(t *testing.T, got outcome) {
	holds := map[string]bool{
		"fail":     got.failed(),
		"not-pass": !got.passed(),
		"noticed":  !got.quiet(),
		"pass":     got.passed(),
		"warn":     got.passed() && !got.quiet(),
		"quiet":    got.quiet(),
	}
	says := func(pattern string) bool {
		words := regexp.MustCompile("(?i)" + pattern)
		return slices.ContainsFunc(got.loud(), func(f runtime.Finding) bool { return words.MatchString(f.Message) })
	}
	if !holds[c.Want] {
		t.Errorf("want %s", c.Want)
	}
	if c.Frames != nil && got.pointingAt(c.Frames, runtime.SeverityWarning) == nil {
		t.Errorf("no error or warning points at one of the frames %v", c.Frames)
	}
	if c.Says != "" && !says(c.Says) {
		t.Errorf("no error or warning says %q", c.Says)
	}
	if c.NeverSays != "" && says(c.NeverSays) {
		t.Errorf("an error or a warning says %q", c.NeverSays)
	}
	if c.AtMost != nil && len(got.Findings) > *c.AtMost {
		t.Errorf("%d findings, want at most %d", len(got.Findings), *c.AtMost)
	}
}
