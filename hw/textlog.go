package hw

import "github.com/ibscript/ibscript/hw/internal/textlog"

// IsLogEntry reports whether a frame is an entry of a diagnostic log, and not one of its other lines.
func IsLogEntry(f *Frame) bool { return f.LinkType == LinkLog && textlog.IsEntry(f.Data) }
