package host

import (
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/module"
	"github.com/ibscript/ibscript/runtime/internal/pythonic"
)

// maxFormatWarnings bounds those of one file, since placing each reads the file up to it.
const maxFormatWarnings = 100

// lintFormats warns of the formats that would fail, which may be only when a rule has its first finding.
func (s *Script) lintFormats(m *module.Module) (warnings dec.Diagnostics) {
	mistakes := pythonic.CheckFormats(m.Nodes, func(name string) bool { return s.files.Program.Header(name) != nil })
	for _, mistake := range mistakes[:min(len(mistakes), maxFormatWarnings)] {
		warnings = append(warnings, dec.Warning(dec.BadFormat, m.Span(mistake.At, mistake.Width), mistake.Message, ""))
	}
	return warnings
}
