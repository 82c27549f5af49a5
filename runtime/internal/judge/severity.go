package judge

import (
	"fmt"
	"slices"
)

// Severity says how much a finding matters. Smaller is graver.
type Severity uint8

// The severities.
const (
	Error Severity = iota
	Warning
	Info
)

var severityNames = []string{"error", "warning", "info"}

// ParseSeverity reads "error", "warning" or "info".
func ParseSeverity(name string) (Severity, bool) {
	i := slices.Index(severityNames, name)
	return Severity(max(i, 0)), i >= 0
}

func (s Severity) String() string { return severityNames[min(s, Info)] }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(text []byte) error {
	var ok bool
	*s, ok = ParseSeverity(string(text))
	if !ok {
		return fmt.Errorf("%q is no severity: use error, warning or info", text)
	}
	return nil
}
