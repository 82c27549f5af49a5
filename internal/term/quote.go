package term

import (
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// quoteMark goes before a line that is not ours but starts as one of ours does. Scripts
// print text from the wire, which must not be able to forge a verdict or a finding.
const quoteMark = "> "

var verdictWords = []string{"PASS", "FAIL", "INCONCLUSIVE", "ERROR", "SKIP", "TRIGGERED", "NOT TRIGGERED", "FINISHED", "RECORDED", "EMPTY"}

// How the other lines of each command start.
var (
	sharedLabels = []string{"ibscript:", "note:", "warning:", "incomplete:", "mark:", "saved:", "listening:", "breakout:"}
	verifyLabels = append([]string{"unknown:", "pending:", "slurm:", "since the baseline"}, sharedLabels...)
	recordLabels = append([]string{"trigger:", "finding:", "evicted:", "rotated:", "limit:", "state:", "lost:", "recording:"}, sharedLabels...)
)

// reportLine matches the heading of a rule's findings, and the tally of rules.
var reportLine = regexp.MustCompile(`^(?:(?:waived )?(?:error|warning|info) \S+:|\d+ rules?:)`)

// VerifyPrints returns where a script's print goes during verify. Each write must be whole lines.
func VerifyPrints(out io.Writer) io.Writer { return quoter{out, verifyLabels} }

// RecordPrints is [VerifyPrints] for record.
func RecordPrints(out io.Writer) io.Writer { return quoter{out, recordLabels} }

type quoter struct {
	out    io.Writer
	labels []string
}

func (q quoter) Write(text []byte) (int, error) {
	_, err := io.WriteString(q.out, quote(string(text), q.labels))
	if err != nil {
		return 0, err
	}
	return len(text), nil
}

// QuoteVerdicts marks the lines of a message that could pass for a verdict.
func QuoteVerdicts(text string) string {
	return quoteWhere(text, func(line string) bool { return startsWithAny(line, verdictWords) })
}

// QuoteReport marks the lines that could pass for those of a verification's report.
func QuoteReport(text string) string { return quote(text, verifyLabels) }

func quote(text string, labels []string) string {
	return quoteWhere(text, func(line string) bool {
		return startsWithAny(line, verdictWords) || startsWithAny(line, labels) || strings.Contains(line, ":") && reportLine.MatchString(line)
	})
}

func quoteWhere(text string, looksOurs func(line string) bool) string {
	var quoted strings.Builder
	for line := range strings.Lines(text) {
		if looksOurs(strings.TrimLeftFunc(line, mayBeBlank)) {
			quoted.WriteString(quoteMark)
		}
		quoted.WriteString(line)
	}
	return quoted.String()
}

// mayBeBlank takes in all beyond ASCII, where some letters and marks show as nothing.
func mayBeBlank(r rune) bool { return unicode.IsSpace(r) || r > unicode.MaxASCII }

func startsWithAny(line string, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(line, start) })
}
