package stats

// Directions lists the outliers first, then those that stood still for longest, then the busiest.
type Directions struct {
	Count    int         `json:"count"`
	Outliers int         `json:"outliers"`
	Rows     []Direction `json:"rows"`
}

// Direction is the requests that one end of a connection sent, and the responses to them.
type Direction struct {
	// Connection is its conn.id, and Direction the conn.direction of its requests.
	Connection int    `json:"connection"`
	Direction  int    `json:"direction"`
	Requester  string `json:"requester"`
	Responder  string `json:"responder"`
	// Payload is what it sent, wrote and read in the Duration from its first request to its last request or read response.
	Payload              int     `json:"payload_bytes"`
	Duration             int64   `json:"duration_ns"`
	PayloadBitsPerSecond float64 `json:"payload_bits_per_s"`
	// AckLatency and MessageLatency are nil if there are no values. They and Idle are nil if the capture holds only samples.
	AckLatency     *Latency `json:"ack_latency,omitempty"`
	MessageLatency *Latency `json:"message_latency,omitempty"`
	Idle           *Idle    `json:"idle,omitempty"`
	// Lags is empty unless it is an outlier.
	Lags []Lag `json:"lags"`
}

// Idle sums the stalls of a direction, and divides them by whose they were. The rest of Total is not known to be anyone's.
type Idle struct {
	Count    int   `json:"count"`
	Total    int64 `json:"total_ns"`
	Sender   int64 `json:"sender_ns"`
	Receiver int64 `json:"receiver_ns"`
	Fabric   int64 `json:"fabric_ns"`
	Longest  int64 `json:"longest_ns"`
}

// Lag is one way in which a direction does worse than its fellows.
type Lag struct {
	// Measure is "ack_latency" or "message_latency", as a median in nanoseconds, or "rate", in bits of payload a second.
	Measure string  `json:"measure"`
	Value   float64 `json:"value"`
	// Typical is the median among its fellows, and Factor how many times worse than that it is.
	Typical float64 `json:"typical"`
	Factor  float64 `json:"factor"`
}

// Stall is one time in which a direction moved no data.
type Stall struct {
	Connection int    `json:"connection"`
	Requester  string `json:"requester"`
	Responder  string `json:"responder"`
	// Reason, such as "loss", stays the same between releases, and Label may not. Whose is empty if the trace does not tell.
	Reason   string `json:"reason"`
	Label    string `json:"label"`
	Whose    Party  `json:"whose,omitempty"`
	Time     int64  `json:"time_ns"`
	Duration int64  `json:"duration_ns"`
	// FirstFrame is the last before it, and LastFrame the one that ended it, or 0 if none did.
	FirstFrame int `json:"first_frame"`
	LastFrame  int `json:"last_frame"`
}

// StragglerPlot sets one kind of latency of the outliers beside that of other directions.
type StragglerPlot struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`
	// Outliers has a series for each of the worst, and Others one for several of the rest together.
	Outliers []Points `json:"outliers"`
	Others   Points   `json:"others"`
}

// Points are durations, as columns in order of time.
type Points struct {
	Name  string  `json:"name"`
	Time  []int64 `json:"time_ns"`
	Value []int64 `json:"value_ns"`
	Frame []int   `json:"frame"`
}
