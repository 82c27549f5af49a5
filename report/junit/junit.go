// Package junit writes the results of a verification or of tests as JUnit XML, for a CI server.
package junit

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// These have only what junit-10.xsd of Jenkins's xUnit plugin allows, since it refuses any other report.
type (
	counts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	document struct {
		XMLName xml.Name `xml:"testsuites"`
		counts
		Suites []*testSuite `xml:"testsuite"`
	}
	testSuite struct {
		Name string `xml:"name,attr"`
		counts
		Skipped    int           `xml:"skipped,attr"`
		File       string        `xml:"file,attr,omitempty"`
		Properties *propertyList `xml:"properties"`
		Cases      []testCase    `xml:"testcase"`
		Output     string        `xml:"system-out,omitempty"`
	}
	propertyList struct {
		List []property `xml:"property"`
	}
	property struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	}
	testCase struct {
		Name    string  `xml:"name,attr"`
		Class   string  `xml:"classname,attr"`
		Seconds string  `xml:"time,attr,omitempty"`
		Failure *reason `xml:"failure"`
		Error   *reason `xml:"error"`
		Skipped *reason `xml:"skipped"`
		Output  string  `xml:"system-out,omitempty"`
	}
	reason struct {
		Message string `xml:"message,attr"`
		Details string `xml:",chardata"`
	}
)

func newReason(message, details string) *reason {
	firstLine, _, _ := strings.Cut(message, "\n")
	return &reason{dec.Printable(firstLine), dec.PrintableLines(details)}
}

// className spells a path as a Java class, whose package Jenkins takes to end at the last dot: runs/a.pcap is runs.a_pcap.
func className(path string) string {
	isSeparator := func(r rune) bool { return r == '/' || r == '\\' }
	parts := slices.DeleteFunc(strings.FieldsFunc(path, isSeparator), func(part string) bool { return part == "." })
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, ".", "_")
	}
	return cmp.Or(strings.Join(parts, "."), "_")
}

// begin starts the suite of a file.
func (s *document) begin(path string) *testSuite {
	suite := &testSuite{Name: dec.Printable(path)}
	s.Suites = append(s.Suites, suite)
	return suite
}

// add puts a case in the suite that was begun last.
func (s *document) add(path string, c testCase) {
	suite := s.Suites[len(s.Suites)-1]
	c.Name, c.Class, c.Output = dec.Printable(c.Name), dec.Printable(className(path)), dec.PrintableLines(c.Output)
	suite.Cases = append(suite.Cases, c)
	if c.Skipped != nil {
		suite.Skipped++
	}
	for _, tally := range []*counts{&s.counts, &suite.counts} {
		tally.Tests++
		switch {
		case c.Failure != nil:
			tally.Failures++
		case c.Error != nil:
			tally.Errors++
		}
	}
}

// WriteTests writes a suite for each file, and a case for each test.
func WriteTests(w io.Writer, report runtime.TestReport) error {
	var suites document
	for i, r := range report.Tests {
		if i == 0 || r.File != report.Tests[i-1].File {
			suite := suites.begin(r.File)
			suite.File = suite.Name
		}
		c := testCase{Name: cmp.Or(r.Name, "(top level)"), Seconds: fmt.Sprintf("%.3f", r.Duration.Seconds()), Output: r.Output}
		switch {
		case r.Status == runtime.TestFailed:
			c.Failure = newReason(r.Message, text.Explanation(r))
		case r.Status == runtime.TestBroken, r.Interrupted:
			c.Error = newReason(r.Message, text.Explanation(r))
		case r.Status == runtime.TestSkipped:
			c.Skipped = newReason(r.Message, "")
		}
		suites.add(r.File, c)
	}
	suites.addCoverage(report.Coverage, report.Reason != "")
	return suites.write(w)
}

// WriteTraces writes a suite for each trace, and a case for each rule.
// JUnit knows no inconclusive result, so that is an error, lest it be read as a pass.
func WriteTraces(w io.Writer, report runtime.Report) error {
	var suites document
	for _, trace := range report.Traces {
		suites.begin(trace.Path).describe(trace)
		for _, rule := range trace.Rules {
			suites.add(trace.Path, ruleCase(trace, rule))
		}
		if trace.Verdict == runtime.Inconclusive || !trace.Complete {
			suites.add(trace.Path, inconclusiveCase(strings.Trim(trace.Reason+": "+trace.Problem, ": ")))
		}
	}
	for _, path := range report.Missing {
		suites.begin(path)
		suites.add(path, inconclusiveCase("the baseline has this trace, and the run lacks it"))
	}
	suites.addCoverage(report.Coverage, true)
	return suites.write(w)
}

func inconclusiveCase(why string) testCase {
	return testCase{Name: "(trace)", Error: newReason("inconclusive: "+why, why)}
}

// describe gives a trace's verdict and caveats, as properties for programs and as output for people.
func (s *testSuite) describe(trace *runtime.Result) {
	properties := []property{{"verdict", string(trace.Verdict)}}
	for _, caveat := range trace.Caveats {
		properties = append(properties, property{"caveat", dec.Printable(caveat)})
	}
	s.Properties = &propertyList{properties}
	s.Output = strings.ToUpper(string(trace.Verdict)) + ": " + text.Outcome(trace)
}

func ruleCase(trace *runtime.Result, rule runtime.RuleResult) testCase {
	var findings strings.Builder
	for _, finding := range trace.Findings {
		if finding.Rule == rule.ID {
			fmt.Fprintf(&findings, "%s: %s\n", text.Label(finding), text.Finding(finding))
		}
	}
	count := term.Count(rule.Findings, "finding")
	if trace.Baseline != nil {
		for _, changes := range trace.Baseline.Rules {
			if changes.ID == rule.ID {
				count += " (" + text.Changes(changes.Changes) + ")"
			}
		}
	}
	c := testCase{Name: rule.ID}
	switch {
	case rule.Failed && rule.Findings == 0:
		c.Failure = newReason("required, but not exercised", rule.Doc)
	case rule.Failed:
		c.Failure = newReason(count+": "+rule.Doc, findings.String())
	case rule.Findings > 0 && rule.Waived != "":
		c.Skipped, c.Output = newReason("waived: "+rule.Waived, ""), findings.String()
	case rule.Findings > 0:
		c.Output = findings.String()
	case rule.Exercised == 0:
		c.Skipped = newReason("not exercised", "")
	}
	return c
}

func (s *document) write(w io.Writer) error {
	content, err := xml.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	return err
}
