package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// leadingNumber fails on empty output, which is all that tshark gives when it
// declines to run Lua, as some builds do for root.
func leadingNumber(stdout []byte) (int, error) {
	var n int
	if _, err := fmt.Sscan(string(stdout), &n); err != nil {
		return 0, fmt.Errorf("expected a count, got %.80q", stdout)
	}
	return n, nil
}

func lineCount(stdout []byte) (int, error) { return bytes.Count(stdout, []byte("\n")), nil }

// A traceReport is the part of `verify --json` that answers are read from.
type traceReport struct {
	Frames   int
	Complete bool
	Rules    []struct{ Findings int }
}

func parseReport(stdout []byte) (traceReport, error) {
	var report struct{ Traces []traceReport }
	if err := json.Unmarshal(stdout, &report); err != nil {
		return traceReport{}, fmt.Errorf("expected a JSON report: %w", err)
	}
	if len(report.Traces) != 1 || !report.Traces[0].Complete {
		return traceReport{}, errors.New("expected a report of one complete trace")
	}
	return report.Traces[0], nil
}

func reportedFrames(stdout []byte) (int, error) {
	report, err := parseReport(stdout)
	return report.Frames, err
}

func reportedFindings(stdout []byte) (int, error) {
	report, err := parseReport(stdout)
	findings := 0
	for _, rule := range report.Rules {
		findings += rule.Findings
	}
	return findings, err
}
