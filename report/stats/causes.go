package stats

import (
	"cmp"
	"fmt"
	"slices"
)

// Cause is one thing that held the traffic back.
type Cause struct {
	// Kind, such as "loss", stays the same between releases, and Text may not.
	Kind string `json:"kind"`
	// Whose is empty if the trace does not tell. Host is the address most concerned, if there is one.
	Whose Party  `json:"whose,omitempty"`
	Host  string `json:"host,omitempty"`
	// Text says it in a sentence or two.
	Text string `json:"text"`
	// Share estimates the part of the trace's time for which it held back those whom it hit worst; 1 is all of it.
	Share float64 `json:"share"`
	// Frame is where to look first.
	Frame int `json:"frame,omitempty"`
}

// Party is who may hold a transfer up.
type Party string

// The parties to a transfer.
const (
	Sender   Party = "sender"
	Receiver Party = "receiver"
	Fabric   Party = "fabric"
)

// leadingCauses is how many causes the lead has room for.
const leadingCauses = 5

func (r *Report) addCause(c Cause) {
	c.Share = min(max(c.Share, 0), 1)
	r.Causes = append(r.Causes, c)
}

func (r *Report) rankCauses() {
	slices.SortStableFunc(r.Causes, func(a, b Cause) int { return cmp.Compare(b.Share, a.Share) })
}

// Lead returns the few sentences on what most held the traffic back. A trace with no connections may have none.
func (r *Report) Lead() (sentences []string) {
	for _, c := range r.Causes[:min(len(r.Causes), leadingCauses)] {
		if c.Frame > 0 {
			c.Text += fmt.Sprintf(" See frame %d.", c.Frame)
		}
		sentences = append(sentences, c.Text)
	}
	if more := len(r.Causes) - leadingCauses; more > 0 {
		sentences = append(sentences, fmt.Sprintf("Lesser causes, which --json lists: %d.", more))
	}
	if sentences == nil && r.Directions != nil && r.Directions.Count > 0 {
		return []string{"Nothing stands out: no connection lags behind its fellows, or stands still for much of the trace."}
	}
	return sentences
}

func wholePercent(share float64) string { return fmt.Sprintf("%.0f%%", 100*min(share, 1)) }
