package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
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
	Notes    []string
	Rules    []struct {
		ID        string
		Findings  int
		Exercised int
	}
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
	return report.findings(), err
}

func (r traceReport) findings() (count int) {
	for _, rule := range r.Rules {
		count += rule.Findings
	}
	return count
}

// parseExpecting demands that nothing was left untracked, which a note would say, and that only some rules have findings.
func parseExpecting(stdout []byte, rules ...string) (traceReport, error) {
	report, err := parseReport(stdout)
	if len(report.Notes) > 0 {
		return traceReport{}, fmt.Errorf("expected no note, got %q", report.Notes)
	}
	return report, errors.Join(err, report.findsOnly(rules))
}

func (r traceReport) findsOnly(rules []string) error {
	for _, rule := range r.Rules {
		if rule.Findings > 0 && !slices.Contains(rules, rule.ID) {
			return fmt.Errorf("%s has %d findings on legal traffic", rule.ID, rule.Findings)
		}
	}
	return nil
}

// gapRules tell of a skipped PSN, which is planted.
var gapRules = []string{"rc.capture-gap", "rc.psn-gap"}

func framesFoundLegal(stdout []byte) (int, error) {
	report, err := parseExpecting(stdout, gapRules...)
	return report.Frames, err
}

// framesOfSeries allows one note, which rotated files get for being joined.
func framesOfSeries(stdout []byte) (int, error) {
	report, err := parseReport(stdout)
	if len(report.Notes) > 1 {
		return 0, fmt.Errorf("expected one note at most, got %q", report.Notes)
	}
	return report.Frames, errors.Join(err, report.findsOnly(gapRules))
}

// lossesFound allows rc.capture-gap too, since the trace may end between a loss and its NAK.
func lossesFound(stdout []byte) (int, error) {
	report, err := parseExpecting(stdout, gapRules...)
	return report.findings(), err
}

// countersJudged counts the polls that were paired and judged. The simulated fabric has error counts and a slow link.
func countersJudged(stdout []byte) (int, error) {
	report, err := parseExpecting(stdout, "perf.counter", "fabric.slow-link")
	return report.exercised("perf.counter"), err
}

func (r traceReport) exercised(id string) int {
	for _, rule := range r.Rules {
		if rule.ID == id {
			return rule.Exercised
		}
	}
	return 0
}

// A recordReport is the part of `record --json` that answers are read from.
type recordReport struct {
	Triggered, Complete bool
	FramesSeen          int `json:"frames_seen"`
	Evicted             int
	Recordings          []struct{ Bytes int }
	Progress            []struct{ Reached, Goal int }
}

// parseArmed accepts only a setup that stayed armed to the end with all its keys.
func parseArmed(stdout []byte) (recordReport, error) {
	var report recordReport
	if err := json.Unmarshal(stdout, &report); err != nil {
		return report, fmt.Errorf("expected a JSON report: %w", err)
	}
	if report.Triggered || !report.Complete || report.Evicted > 0 || len(report.Recordings) != 1 || len(report.Progress) == 0 {
		return report, fmt.Errorf("expected one recording of a whole trace, with no trigger and no eviction, got %+v", report)
	}
	return report, nil
}

func highestCount(stdout []byte) (int, error) {
	report, err := parseArmed(stdout)
	if err != nil {
		return 0, err
	}
	return report.Progress[0].Reached, nil
}

// framesSeenArmed also demands a full buffer, and a sequence that waits for its last step.
func framesSeenArmed(buffer int) func([]byte) (int, error) {
	const largestFrame = 512
	return func(stdout []byte) (int, error) {
		report, err := parseArmed(stdout)
		if err != nil {
			return 0, err
		}
		if stored := report.Recordings[0].Bytes; stored > buffer || stored < buffer-largestFrame {
			return 0, fmt.Errorf("a buffer of %d bytes holds %d", buffer, stored)
		}
		if sequence := report.Progress[0]; sequence.Reached != sequence.Goal-1 {
			return 0, fmt.Errorf("the sequence reached step %d of %d", sequence.Reached, sequence.Goal)
		}
		return report.FramesSeen, nil
	}
}
