package stats

// Plots is data to draw, of a bounded size.
type Plots struct {
	// Rates has up to about 2,000 intervals. It is nil when the report's is.
	Rates   *Rates        `json:"rates,omitempty"`
	Latency []LatencyPlot `json:"latency"`
	// Stragglers has the kinds of latency in which there are outliers, and Stalls a series for each [Party] that had any, or "unknown".
	Stragglers []StragglerPlot `json:"stragglers"`
	Stalls     []Points        `json:"stalls"`
	// PSN has the connections that are in focus (see [Collector.Focus]), then the stragglers and the troubled, then the busiest.
	PSN []PSNPlot `json:"psn"`
	// Congestion is nil without marks, CNPs or pauses.
	Congestion *CongestionPlots `json:"congestion,omitempty"`
	// OmittedConnections counts those that have no plot.
	OmittedConnections int `json:"omitted_connections"`
	// Connections lists up to 1,000, or [Options.Top] if that is given. The most troubled and the busiest take turns, five at a time.
	Connections []Connection `json:"connections,omitempty"`
}

// LatencyPlot has a column entry for each interval in which something of its kind ended.
type LatencyPlot struct {
	Kind     string  `json:"kind"`
	Label    string  `json:"label"`
	Interval int64   `json:"interval_ns"`
	Time     []int64 `json:"time_ns"`
	Count    []int   `json:"count"`
	Min      []int64 `json:"min_ns"`
	Mean     []int64 `json:"mean_ns"`
	Max      []int64 `json:"max_ns"`
	// MaxFrame and MaxTime say where the slowest of each interval ended.
	MaxFrame []int   `json:"max_frame"`
	MaxTime  []int64 `json:"max_time_ns"`
}

// PSNPlot is one connection, with a series for each end that sent requests.
type PSNPlot struct {
	Connection Connection  `json:"connection"`
	Directions []PSNSeries `json:"directions"`
	// Focus lists the frames in focus that belong to it.
	Focus []int `json:"focus,omitempty"`
}

// PSNSeries is the requests of one end and the responses to them, as columns in order of time.
type PSNSeries struct {
	Requester string  `json:"requester"`
	Responder string  `json:"responder"`
	Time      []int64 `json:"time_ns"`
	// PSN goes on counting past a wrap; the wire has its low 24 bits.
	PSN   []int64     `json:"psn"`
	Frame []int       `json:"frame"`
	Kind  []PointKind `json:"kind"`
	// Packets counts all that the series stands for, and OmittedMarks the resends, gaps and NAKs that it lacks.
	Packets      int `json:"packets"`
	OmittedMarks int `json:"omitted_marks"`
}

// PointKind says what a packet in a [PSNSeries] is.
type PointKind int

// The kinds of point. Those from Resend to Late are marks.
const (
	Request  PointKind = iota
	Response           // an ACK, or a response to a read or an atomic
	Resend             // a request that is sent again
	Gap                // a packet that skips PSNs
	NAK
	RNRNAK
	Late    // a request that fills a gap, and was only delayed
	Damaged // a frame in focus that its connection does not count, as with a bad ICRC
)
