package cli

import (
	"io"
	"os"
	"path/filepath"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/report/text"
	"github.com/ibscript/ibscript/runtime"
)

// The rates that the live statistics show beside that of frames.
var (
	gaugeNames      = []string{"errors", "resent"}
	gaugeConditions = []string{
		"frame.errors != 0 || frame.malformed || icrc.ok == 0 || vcrc.ok == 0 || aeth.kind == NAK",
		"rc.resends > 0",
	}
)

// showProgress shows a bar for a file and statistics for a live source, until stop is called.
func (r *recorder) showProgress(source hw.Capture, prints io.Writer, options *runtime.RecordOptions) (stop func()) {
	_, size := source.Progress()
	switch {
	case r.status == "always", r.status == "auto" && size == 0 && r.log.Terminal:
		status := text.NewStatus(os.Stderr, r.log.Enabled, gaugeNames)
		options.Watch, options.Gauges, options.Output = status.Show, gaugeConditions, status.Beside(prints)
		return status.Stop
	case r.status == "auto":
		bar := term.StartProgress(os.Stderr, filepath.Base(r.input), source.Progress)
		options.Output = bar.Beside(prints)
		return bar.Stop
	}
	options.Output = prints
	return func() {}
}
