package hw

// Output is a line that a script can drive.
type Output string

// The outputs, by their names in scripts.
const (
	TrigOut Output = "trig_out"
	GPOut   Output = "gp_out"
)

// OutputShape is what an output does at each match.
type OutputShape string

// The shapes, by their names in scripts.
const (
	PulseHigh OutputShape = "pulse_high"
	PulseLow  OutputShape = "pulse_low"
	Toggle    OutputShape = "toggle"
)

// Outputs drives lines. A run uses its source's, if the source has these methods.
type Outputs interface {
	// Prepare is called before the first frame for each use of an output, and sets its resting level.
	Prepare(Output, OutputShape) error
	// Drive is called at each match.
	Drive(Output, OutputShape) error
}
