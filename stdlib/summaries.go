package stdlib

// SummaryOmissions lists, by level, the headers that tell only how the first frame of an event travelled.
// A summary of the event reads better without them.
func SummaryOmissions() map[string][]string {
	return map[string][]string{
		"transaction": {"bth"},
		"message":     {"payload"},
		"io":          {"bth", "payload", "msg"},
	}
}
