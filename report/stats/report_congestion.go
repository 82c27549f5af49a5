package stats

// Congestion is how an Ethernet fabric held its senders back. Rates are in bits a second.
type Congestion struct {
	// CEMarks counts the packets marked CE, and Pauses the pause frames, those that resume included.
	CEMarks int `json:"ce_marks"`
	CNPs    int `json:"cnps"`
	Pauses  int `json:"pauses"`
	// LinkSpeed is nil without RoCEv2 data or pause frames.
	LinkSpeed *LinkSpeed `json:"link_speed,omitempty"`
	// Senders has those that kept their rate first, then those with the most CNPs and marks, then the busiest.
	Senders    []SenderFlow   `json:"senders"`
	Priorities []PriorityFlow `json:"priorities"`
	// Pausers has the longest pause first, and Incasts the receiver with the most marks and CNPs.
	Pausers []Pauser  `json:"pausers"`
	Incasts []Incast  `json:"incasts"`
	OddDSCP []OddDSCP `json:"odd_dscp"`
	// Omitted counts the rows that these tables leave out.
	Omitted int `json:"omitted"`
}

// LinkSpeed bounds the speed of the link by standard ones. Both are [Options.LinkRate] if that is given.
type LinkSpeed struct {
	// AtLeast carries the most that one host sent or received in a millisecond.
	AtLeast float64 `json:"at_least"`
	// AtMost lets pauses that are renewed at a steady pace last until their renewal. Without such it is 800 Gb/s.
	AtMost float64 `json:"at_most"`
}

// Signals counts the marks on some data, and the CNPs that it drew.
type Signals struct {
	CEMarks int `json:"ce_marks"`
	CNPs    int `json:"cnps"`
}

// Paused is a time without leave to send: Least at the fastest speed that the link may have, and Most at the slowest.
type Paused struct {
	Least int64 `json:"paused_ns"`
	Most  int64 `json:"paused_at_most_ns"`
}

// Flow sums up the data of a sender or a priority. A burst is a run of steps of 100 us that each have some.
type Flow struct {
	Bytes int `json:"bytes"`
	Signals
	Paused
	// PeakRate is that of the fullest step.
	PeakRate     float64 `json:"peak_bits_per_s"`
	Bursts       int     `json:"bursts"`
	LargestBurst int     `json:"largest_burst_bytes"`
}

// SenderFlow is the RoCEv2 data of one host at one priority.
type SenderFlow struct {
	Address  string `json:"address"`
	Priority int    `json:"priority"`
	Flow
	// Reaction is nil if no CNP could be tied to one of its queue pairs.
	Reaction *Reaction `json:"reaction,omitempty"`
}

// Reaction is one queue pair's spell of CNPs: the longest in which the sender kept its rate, or else the longest of all.
type Reaction struct {
	// Kind is NOTIFIED, SLOWED or KEPT_RATE, as qos.kind explains.
	Kind string `json:"kind"`
	CNPs int    `json:"cnps"`
	// Duration runs from the first CNP to the last.
	Duration int64 `json:"duration_ns"`
	// The rates are of payload, and 0 if they are not known.
	RateBefore float64 `json:"rate_before"`
	RateAfter  float64 `json:"rate_after"`
	FirstFrame int     `json:"first_frame"`
}

// PriorityFlow is the RoCEv2 data of one priority. It was paused for as long as one port did so.
type PriorityFlow struct {
	Priority int `json:"priority"`
	Flow
	Pauses int `json:"pauses"`
}

// Pauser is a port that paused one priority.
type Pauser struct {
	Address  string `json:"address"`
	Priority int    `json:"priority"`
	Pauses   int    `json:"pauses"`
	Paused
	FirstFrame int `json:"first_frame"`
}

// Incast is a receiver to which several hosts sent in one step, and whose data was marked, drew CNPs or was paused.
type Incast struct {
	Receiver string `json:"receiver"`
	Signals
	// AtOnce is the most senders in one step, and PeakRate that of the fullest.
	AtOnce   int     `json:"at_once"`
	PeakRate float64 `json:"peak_bits_per_s"`
	// Senders has the largest share first, and OmittedSenders counts the rest.
	Senders        []Share `json:"senders"`
	OmittedSenders int     `json:"omitted_senders"`
}

// Share is a sender's part of what a receiver got; 1 is all of it.
type Share struct {
	Address string  `json:"address"`
	Share   float64 `json:"share"`
}

// OddDSCP is a queue pair whose data has another DSCP than that of its fellows.
type OddDSCP struct {
	Sender     string `json:"sender"`
	To         string `json:"to"`
	DSCP       int    `json:"dscp"`
	Usual      int    `json:"usual_dscp"`
	FirstFrame int    `json:"first_frame"`
}

// CongestionPlots has what to draw of a trace with marks, CNPs or pauses.
type CongestionPlots struct {
	// Senders has the bytes of the first few rows of [Congestion.Senders].
	Senders []Counts `json:"senders"`
	// Signals has the marks, the CNPs and the pause frames.
	Signals []Counts `json:"signals"`
}

// Counts has a column entry for each interval in which something was counted.
type Counts struct {
	Name     string  `json:"name"`
	Interval int64   `json:"interval_ns"`
	Time     []int64 `json:"time_ns"`
	Count    []int   `json:"count"`
}
