package cli

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ibscript/ibscript/cmd/ibscript/internal/term"
	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/overwrite"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
)

type (
	junitCounts struct {
		Tests    int `xml:"tests,attr"`
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Skipped  int `xml:"skipped,attr"`
	}
	junitSuites struct {
		XMLName xml.Name `xml:"testsuites"`
		junitCounts
		Suites []*junitSuite `xml:"testsuite"`
	}
	junitSuite struct {
		Name string `xml:"name,attr"`
		junitCounts
		Cases []junitCase `xml:"testcase"`
	}
	junitCase struct {
		Name    string        `xml:"name,attr"`
		Class   string        `xml:"classname,attr"`
		File    string        `xml:"file,attr,omitempty"`
		Line    int           `xml:"line,attr,omitempty"`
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
	return &junitProblem{lang.Printable(firstLine), lang.PrintableLines(details)}
}

// add puts a case in the suite of its class, which is the last one or a new one.
func (s *junitSuites) add(c junitCase) {
	c.Name, c.Class, c.File, c.Output = lang.Printable(c.Name), lang.Printable(c.Class), lang.Printable(c.File), lang.PrintableLines(c.Output)
	if n := len(s.Suites); n == 0 || s.Suites[n-1].Name != c.Class {
		s.Suites = append(s.Suites, &junitSuite{Name: c.Class})
	}
	suite := s.Suites[len(s.Suites)-1]
	suite.Cases = append(suite.Cases, c)
	for _, counts := range []*junitCounts{&s.junitCounts, &suite.junitCounts} {
		counts.Tests++
		switch {
		case c.Failure != nil:
			counts.Failures++
		case c.Error != nil:
			counts.Errors++
		case c.Skipped != nil:
			counts.Skipped++
		}
	}
}

// testSuites has a suite for each file, and a case for each test.
func testSuites(report runtime.TestReport) (suites junitSuites) {
	for _, r := range report.Tests {
		c := junitCase{
			Name: cmp.Or(r.Name, "(top level)"), Class: r.File, File: r.File, Line: r.Line,
			Seconds: fmt.Sprintf("%.3f", r.Duration.Seconds()), Output: r.Output,
		}
		switch {
		case r.Status == runtime.TestFailed:
			c.Failure = newJUnitProblem(r.Message, term.Explanation(r))
		case r.Status == runtime.TestBroken, r.Interrupted:
			c.Error = newJUnitProblem(r.Message, term.Explanation(r))
		case r.Status == runtime.TestSkipped:
			c.Skipped = newJUnitProblem(r.Message, "")
		}
		suites.add(c)
	}
	return suites
}

// traceSuites has a suite for each trace, and a case for each rule.
// JUnit knows no inconclusive result, so that is an error, lest it be read as a pass.
func traceSuites(report runtime.Report) (suites junitSuites) {
	for _, trace := range report.Traces {
		for _, rule := range trace.Rules {
			suites.add(ruleCase(trace, rule))
		}
		if trace.Verdict == runtime.Inconclusive || !trace.Complete {
			why := strings.Trim(trace.Reason+": "+trace.Problem, ": ")
			suites.add(junitCase{Name: "(trace)", Class: trace.Path, Error: newJUnitProblem("inconclusive: "+why, why)})
		}
	}
	return suites
}

func ruleCase(trace *runtime.Result, rule runtime.RuleResult) junitCase {
	var findings strings.Builder
	for _, finding := range trace.Findings {
		if finding.Rule == rule.ID {
			if finding.Baseline != "" {
				findings.WriteString(finding.Baseline + ": ")
			}
			fmt.Fprintln(&findings, term.Finding(finding))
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
	c := junitCase{Name: rule.ID, Class: trace.Path}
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
