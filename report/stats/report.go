package stats

// Format is the version of a report's JSON.
const Format = 1

// Report is what a trace holds. Times are nanoseconds since the first frame, and text is as the trace has it.
type Report struct {
	Format int    `json:"format"`
	Path   string `json:"path"`
	// Complete is false when the trace breaks off at Offset, or the run was interrupted. Problem says which.
	Complete bool     `json:"complete"`
	Offset   *int64   `json:"offset,omitempty"`
	Problem  string   `json:"problem,omitempty"`
	Notes    []string `json:"notes"`
	// Filter narrows all but File and Marks.
	Filter string `json:"filter,omitempty"`

	// Causes is what held the traffic back, the worst first.
	Causes []Cause `json:"causes"`

	File  File  `json:"file"`
	Marks Marks `json:"marks"`
	// Errors lists each kind that was looked for, also with a count of 0.
	Errors []Fault `json:"errors"`
	// Traffic, Connections and Rates are nil for a log, and with a filter above packets.
	Traffic     *Traffic     `json:"traffic,omitempty"`
	Connections *Connections `json:"connections,omitempty"`
	Rates       *Rates       `json:"rates,omitempty"`
	// Congestion is nil when Traffic is.
	Congestion *Congestion `json:"congestion,omitempty"`
	// Latency has the kinds of which there are values.
	Latency []Latency `json:"latency"`
	// Directions is nil when Connections is. Stalls has the longest first.
	Directions *Directions `json:"directions,omitempty"`
	Stalls     []Stall     `json:"stalls"`
	// NCCL is nil if the trace has no grant.
	NCCL *NCCL `json:"nccl,omitempty"`
	// Reordering is nil if no connection is sprayed or repeats selectively.
	Reordering *Reordering `json:"reordering,omitempty"`
	// Commands has an entry for each declared protocol that the trace has commands of.
	Commands []Commands `json:"commands"`
	Timings  []Timing   `json:"timings,omitempty"`
	Log      *Log       `json:"log,omitempty"`
	Plots    *Plots     `json:"plots,omitempty"`

	seenTwice bool // some frames are left out as the capture's copies
}

// File describes the whole trace.
type File struct {
	Format      string `json:"format"`
	Compression string `json:"compression,omitempty"`
	// Log says that it is a diagnostic log, whose frames are its entries and other lines.
	Log bool `json:"log,omitempty"`
	// Size is that of the file, and 0 for a pipe or a port.
	Size int64 `json:"size"`
	// Bytes sums the lengths that the frames had, and Captured what was kept of them.
	Frames   int `json:"frames"`
	Bytes    int `json:"bytes"`
	Captured int `json:"captured_bytes"`
	// Origin is the first frame's timestamp, in nanoseconds since the Unix epoch.
	Origin int64 `json:"origin_ns"`
	// Start is the earliest time, which is negative if the clock stepped back, and Duration runs from there to the latest.
	Start    int64 `json:"start_ns"`
	Duration int64 `json:"duration_ns"`
	// Untimed says that it is a dump with no times. Every time in the report is then 0, and means nothing.
	Untimed bool `json:"untimed,omitempty"`
	// Sampling is N if the capture holds about one frame in N, and otherwise 0.
	Sampling int `json:"sampling,omitempty"`
	// StepsBack counts the frames that are older than the one before.
	StepsBack  int         `json:"steps_back"`
	Interfaces []Interface `json:"interfaces"`
	Comments   []string    `json:"comments"`
}

// Interface is a port that the capture declares.
type Interface struct {
	Name       string `json:"name,omitempty"`
	LinkType   string `json:"link_type"`
	SnapLength int    `json:"snap_length"`
}

// Marks are the comments on frames, a recording's trigger among them.
type Marks struct {
	Rows    []Mark `json:"rows"`
	Omitted int    `json:"omitted"`
}

// Mark is one comment on a frame.
type Mark struct {
	Frame   int    `json:"frame"`
	Time    int64  `json:"time_ns"`
	Text    string `json:"text"`
	Trigger bool   `json:"trigger,omitempty"`
}

// Fault counts one kind of error. Its ID, such as "bad_icrc", stays the same between releases, and its Label may not.
type Fault struct {
	ID         string `json:"id"`
	Label      string `json:"label"`
	Count      int    `json:"count"`
	FirstFrame int    `json:"first_frame,omitempty"`
	// Harmless is the part of Count that spraying, sampling or a snap length explains.
	Harmless int `json:"harmless,omitempty"`

	header string // of the events that it counts, while they are counted
}

// Unexplained is the part of the count that is shown as errors.
func (f Fault) Unexplained() int { return f.Count - f.Harmless }

// Volume counts frames, the bytes that they had on the wire, and the transport payload among those.
type Volume struct {
	Frames  int `json:"frames"`
	Bytes   int `json:"bytes"`
	Payload int `json:"payload_bytes"`
}

// Traffic divides the frames in several ways.
type Traffic struct {
	Volume
	Channels Table `json:"channels"`
	Lanes    Table `json:"virtual_lanes"`
	Opcodes  Table `json:"opcodes"`
	QPs      Table `json:"queue_pairs"`
	MADs     Table `json:"mad_types"`
}

// Table has its rows with the most frames first.
type Table struct {
	Rows    []Row   `json:"rows"`
	Omitted Omitted `json:"omitted"`
}

// Row is the traffic of one name.
type Row struct {
	Name string `json:"name"`
	Volume
}

// Omitted is what a table leaves out.
type Omitted struct {
	Rows int `json:"rows"`
	// Overflow says that there were too many rows to keep, so that Rows is a lower bound.
	Overflow bool `json:"overflow,omitempty"`
	Volume
}

// Connections lists the stragglers first, then the troubled, and then the busiest.
type Connections struct {
	Count int `json:"count"`
	// Resolved counts them by how they were paired, as conn.resolved names it.
	Resolved map[string]int `json:"resolved"`
	Rows     []Connection   `json:"rows"`
	Omitted  Omitted        `json:"omitted"`
}

// Connection is both directions between the ends A and B, of which A connected or was seen first.
type Connection struct {
	// ID is its conn.id, and Service its kind, such as "RC".
	ID      int    `json:"id"`
	Service string `json:"service"`
	A       string `json:"a"`
	B       string `json:"b"`
	// Resolved says how the ends were paired, as conn.resolved names it, and Provisional that one PSN alone shows it.
	Resolved    string `json:"resolved"`
	Provisional bool   `json:"provisional,omitempty"`
	Protocol    string `json:"protocol,omitempty"`
	MTU         int    `json:"mtu,omitempty"`
	FirstFrame  int    `json:"first_frame"`
	LastFrame   int    `json:"last_frame"`
	Volume
	// Resends is the sum of rc.resends, and Gaps counts the packets that skip PSNs. NAKs leaves out RNR NAKs.
	Resends int `json:"resends"`
	Gaps    int `json:"gaps"`
	NAKs    int `json:"naks"`
	RNRNAKs int `json:"rnr_naks"`
	// AckLatency and MessageLatency are over both directions. They are nil if there are no values, or only samples.
	AckLatency     *Latency `json:"ack_latency,omitempty"`
	MessageLatency *Latency `json:"message_latency,omitempty"`
}

// Latency sums up one Kind: "ack", "message", "mad", or the header of a declared level, such as "io". Percentiles are within 1%.
type Latency struct {
	Kind  string `json:"kind"`
	Label string `json:"label"`
	Count int    `json:"count"`
	Min   int64  `json:"min_ns"`
	Mean  int64  `json:"mean_ns"`
	P50   int64  `json:"p50_ns"`
	P90   int64  `json:"p90_ns"`
	P99   int64  `json:"p99_ns"`
	P999  int64  `json:"p999_ns"`
	Max   int64  `json:"max_ns"`
	// MaxFirstFrame and MaxFrame are the first and the last frame of the slowest.
	MaxFirstFrame int `json:"max_first_frame"`
	MaxFrame      int `json:"max_frame"`
}

// Rates is traffic over time. Of a very long silence, only the first and last interval are listed.
type Rates struct {
	Interval int64 `json:"interval_ns"`
	// LinkRate is in bits per second, if it was given.
	LinkRate float64 `json:"link_rate,omitempty"`
	// Mean runs from the earliest frame that was counted to the latest.
	Mean Rate   `json:"mean"`
	Rows []Rate `json:"rows"`
}

// Rate is the traffic of the interval that begins at Time.
type Rate struct {
	Time int64 `json:"time_ns"`
	Volume
	Speed
	Resends int `json:"resends"`
	// NAKs includes RNR NAKs.
	NAKs int `json:"naks"`
}

// Speed is a volume over a time. It is 0 over no time.
type Speed struct {
	FramesPerSecond      float64 `json:"frames_per_s"`
	BitsPerSecond        float64 `json:"bits_per_s"`
	PayloadBitsPerSecond float64 `json:"payload_bits_per_s"`
	// Utilisation is the share of the link rate that the busiest direction takes, with framing; 1 is all of it.
	Utilisation *float64 `json:"utilisation,omitempty"`
}

// Timing measures from one frame to another. It counts the frames after the earlier, through the later.
type Timing struct {
	From     Mark  `json:"from"`
	To       Mark  `json:"to"`
	Duration int64 `json:"duration_ns"`
	Volume
	Speed
}

// Log sums up a diagnostic log.
type Log struct {
	Entries int `json:"entries"`
	// Others counts the lines that are no entries.
	Others  int     `json:"other_lines"`
	Modules []Tally `json:"modules"`
	Levels  []Tally `json:"levels"`
}

// Tally counts the entries of one name.
type Tally struct {
	Name  string `json:"name"`
	Count int    `json:"count"`
}
