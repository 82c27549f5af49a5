package stats

// Commands sums up the commands of one protocol whose transactions a decoder declares.
type Commands struct {
	// Level is that of their events, such as "io", and Protocol their member of conn_protocol.
	Level    string `json:"level"`
	Protocol string `json:"protocol"`
	// Duration runs from the first request to the last request or response. All the rates are over that time.
	Duration int64 `json:"duration_ns"`
	CommandFigures
	Queues  CommandTable `json:"queues"`
	Opcodes CommandTable `json:"opcodes"`
	// Slowest has the longest wait first, and includes commands with no response.
	Slowest []SlowCommand `json:"slowest"`
}

// CommandTable has its rows with the most commands first.
type CommandTable struct {
	Rows    []CommandRow    `json:"rows"`
	Omitted OmittedCommands `json:"omitted"`
}

// OmittedCommands is what a [CommandTable] leaves out.
type OmittedCommands struct {
	Rows int `json:"rows"`
	// Overflow says that there were too many rows to keep, so that Rows is a lower bound.
	Overflow bool `json:"overflow,omitempty"`
	Count    int  `json:"count"`
}

// CommandRow is the commands of one queue or one operation.
type CommandRow struct {
	Name string `json:"name"`
	CommandFigures
}

// CommandFigures describes some commands. One that may stay open for ever is counted, but is never unanswered and has no latency.
type CommandFigures struct {
	Count      int `json:"count"`
	Failed     int `json:"failed"`
	Unanswered int `json:"unanswered"`
	// Bytes is the data that was seen to move.
	Bytes         int     `json:"bytes"`
	PerSecond     float64 `json:"commands_per_s"`
	BitsPerSecond float64 `json:"bits_per_s"`
	// Depth, Latency and Split are nil if no command has them.
	Depth   *Depth          `json:"depth,omitempty"`
	Latency *CommandLatency `json:"latency,omitempty"`
	Split   *Split          `json:"split,omitempty"`
}

// Depth is how many requests were open on a command's queue when it was sent, itself included.
type Depth struct {
	Mean float64 `json:"mean"`
	Max  int     `json:"max"`
}

// CommandLatency runs from request to response. Percentiles are within 1%.
type CommandLatency struct {
	Count int   `json:"count"`
	Min   int64 `json:"min_ns"`
	Mean  int64 `json:"mean_ns"`
	P50   int64 `json:"p50_ns"`
	P99   int64 `json:"p99_ns"`
	Max   int64 `json:"max_ns"`
}

// Split divides a latency, or the mean of several, by whom it waited for.
type Split struct {
	Host   int64 `json:"host_ns"`
	Fabric int64 `json:"fabric_ns"`
	Target int64 `json:"target_ns"`
}

// SlowCommand is one command. What its protocol or the capture does not give is nil or empty.
type SlowCommand struct {
	Name   string  `json:"name"`
	Queue  string  `json:"queue"`
	Tag    *uint64 `json:"tag,omitempty"`
	Offset *uint64 `json:"offset,omitempty"`
	Bytes  int     `json:"bytes"`
	// Waited is its latency if it was Answered, and otherwise how long it was seen to be open.
	Waited   int64  `json:"waited_ns"`
	Answered bool   `json:"answered"`
	Outcome  string `json:"outcome,omitempty"`
	Split    *Split `json:"split,omitempty"`

	FirstFrame int `json:"first_frame"`
	LastFrame  int `json:"last_frame"`
}
