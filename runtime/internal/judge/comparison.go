package judge

// How a finding stands to a baseline.
const (
	FindingNew       = "new"
	FindingUnchanged = "unchanged"
)

// Comparison says how a trace differs from the same trace in an earlier report.
type Comparison struct {
	// Path names the earlier trace. It is empty if the baseline has none to compare with.
	Path string `json:"path"`
	// Changes sums those of the Rules.
	Changes
	// Rules are those with findings then or now.
	Rules []RuleChanges `json:"rules"`
	// FixedFindings are as the baseline lists them, so their frames are the earlier trace's.
	FixedFindings []Finding `json:"fixed_findings"`
	// Metrics and Histograms hold the figures that moved, came or went.
	Metrics    []Move `json:"metrics,omitempty"`
	Histograms []Move `json:"histograms,omitempty"`
}

// Changes counts findings, listed or not.
type Changes struct {
	New       int `json:"new"`
	Fixed     int `json:"fixed"`
	Unchanged int `json:"unchanged"`
	// Unconfirmed findings did not recur, but this run could not have shown them.
	Unconfirmed int `json:"unconfirmed"`
}

// RuleChanges is the Changes of one rule.
type RuleChanges struct {
	ID string `json:"id"`
	Changes
}

// Move is a figure in the baseline and now. Old or New is nil where it was not reported.
type Move struct {
	Name string `json:"name"`
	// Statistic is count, mean, p50, p99 or max for a histogram.
	Statistic string   `json:"statistic,omitempty"`
	Unit      string   `json:"unit,omitempty"`
	Old       *float64 `json:"old"`
	New       *float64 `json:"new"`
}
