package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

// These have only what junit-10.xsd of Jenkins's xUnit plugin allows, since it refuses any other report.
type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Skipped    int              `xml:"skipped,attr"`
		File       string           `xml:"file,attr,omitempty"`
		Properties *junitProperties `xml:"properties"`
		Cases      []junitCase      `xml:"testcase"`
		Output     string           `xml:"system-out,omitempty"`
	}
	junitProperties struct {
		List []junitProperty `xml:"property"`
	}
	junitProperty struct {
		Name  string `xml:"name,attr"`
		Value string `xml:"value,attr"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		Seconds string        `xml:"time,attr,omitempty"`
		Failure *junitProblem `xml:"failure"`
		Error   *junitProblem `xml:"error"`
		Skipped *junitProblem `xml:"skipped"`
		Output  string        `xml:"system-out,omitempty"`
	}
	junitProblem struct {
		Message string `xml:"message,attr"`
		Details string `xml:",chardata"`
	}
)

func newJUnitProblem(message, details string) *junitProblem {
	firstLine, _, _ := strings.Cut(message, "\n")
	return &junitProblem{dec.Printable(firstLine), dec.PrintableLines(details)}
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
func (s *junitSuites) begin(path string) *junitSuite {
	suite := &junitSuite{Name: dec.Printable(path)}
	s.Suites = append(s.Suites, suite)
	return suite
}

// add puts a case in the suite that was begun last.
func (s *junitSuites) add(path string, c junitCase) {
	suite := s.Suites[len(s.Suites)-1]
	c.Name, c.Class, c.Output = dec.Printable(c.Name), dec.Printable(className(path)), dec.PrintableLines(c.Output)
	suite.Cases = append(suite.Cases, c)
	if c.Skipped != nil {
		suite.Skipped++
	}
	for _, counts := range []*junitCounts{&s.junitCounts, &suite.junitCounts} {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		}
	}
}

// testSuites has a suite for each file, and a case for each test.
func testSuites(report runtime.TestReport) (suites junitSuites) {
	for i, r := range report.Tests {
		if i == 0 || r.File != report.Tests[i-1].File {
			suite := suites.begin(r.File)
			suite.File = suite.Name
		}
		c := junitCase{Name: cmp.Or(r.Name, "(top level)"), Seconds: fmt.Sprintf("%.3f", r.Duration.Seconds()), Output: r.Output}
		switch {
		case r.Status == runtime.TestFailed:
			c.Failure = newJUnitProblem(r.Message, term.Explanation(r))
		case r.Status == runtime.TestBroken, r.Interrupted:
			c.Error = newJUnitProblem(r.Message, term.Explanation(r))
		case r.Status == runtime.TestSkipped:
			c.Skipped = newJUnitProblem(r.Message, "")
		}
		suites.add(r.File, c)
	}
	return suites
}

// traceSuites has a suite for each trace, and a case for each rule.
// JUnit knows no inconclusive result, so that is an error, lest it be read as a pass.
func traceSuites(report runtime.Report) (suites junitSuites) {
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
	return suites
}

func inconclusiveCase(why string) junitCase {
	return junitCase{Name: "(trace)", Error: newJUnitProblem("inconclusive: "+why, why)}
}

// describe gives a trace's verdict and caveats, as properties for programs and as output for people.
func (s *junitSuite) describe(trace *runtime.Result) {
	properties := []junitProperty{{"verdict", string(trace.Verdict)}}
	for _, caveat := range trace.Caveats {
		properties = append(properties, junitProperty{"caveat", dec.Printable(caveat)})
	}
	s.Properties = &junitProperties{properties}
	s.Output = strings.ToUpper(string(trace.Verdict)) + ": " + term.Outcome(trace)
}

func ruleCase(trace *runtime.Result, rule runtime.RuleResult) junitCase {
	var findings strings.Builder
	for _, finding := range trace.Findings {
		if finding.Rule == rule.ID {
			fmt.Fprintf(&findings, "%s: %s\n", term.Label(finding), term.Finding(finding))
		}
	}
	count := term.Count(rule.Findings, "finding")
	if trace.Baseline != nil {
		for _, changes := range trace.Baseline.Rules {
			if changes.ID == rule.ID {
				count += " (" + term.Changes(changes.Changes) + ")"
			}
		}
	}
	c := junitCase{Name: rule.ID}
	switch {
	case rule.Failed && rule.Findings == 0:
		c.Failure = newJUnitProblem("required, but not exercised", rule.Doc)
	case rule.Failed:
		c.Failure = newJUnitProblem(count+": "+rule.Doc, findings.String())
	case rule.Findings > 0 && rule.Waived != "":
		c.Skipped, c.Output = newJUnitProblem("waived: "+rule.Waived, ""), findings.String()
	case rule.Findings > 0:
		c.Output = findings.String()
	case rule.Exercised == 0:
		c.Skipped = newJUnitProblem("not exercised", "")
	}
	return c
}

// junitFile is the output of --junit. Without the flag its methods do nothing.
type junitFile struct {
	path string
	file *hw.File
}

func (j *junitFile) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&j.path, "junit", "", "also write the result as JUnit XML to `FILE`")
}

// create refuses, before the run, a path that cannot be written.
func (j *junitFile) create(a *app) (err error) {
	if j.path != "" {
		j.file, err = a.createReport("--junit", j.path, overwrite.XML)
	}
	return err
}

func (j *junitFile) abort() {
	if j.file != nil {
		j.file.Abort()
	}
}

func (j *junitFile) save(suites junitSuites) error {
	if j.file == nil {
		return nil
	}
	text, err := xml.MarshalIndent(suites, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(j.file, "%s%s\n", xml.Header, text)
	}
	if err == nil {
		err = j.file.Commit()
	}
	if err != nil {
		return fileError(j.path, err)
	}
	return nil
}
