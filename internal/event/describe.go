package event

import (
	"strings"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
)

// Describe gives f the facts of a record, all but its number. It holds those of the frame before, or at least that frame's Time.
func Describe(f *dec.Frame, record *hw.Frame, origin int64, from *Provenance) {
	time := record.Time - origin
	f.Time, f.Delta, f.Origin = time, time-f.Time, origin
	f.Length, f.Captured, f.Channel, f.LinkType = record.Length, len(record.Data), record.Channel, uint32(record.LinkType)
	if record.Comments != nil || len(f.Comment)|len(f.Damage)|len(record.Malformed) != 0 {
		f.Comment, f.Damage = strings.Join(record.Comments, "\n"), record.Malformed
		f.Sampling = uint32(record.Sampling())
	}
	f.Errors, f.Lost, f.Original = uint16(record.Errors), record.Lost, record.ID
	if from.TriggerTime != nil {
		f.SinceTrigger, f.HasTrigger = record.Time-*from.TriggerTime, true
	}
	if from.Simulation != nil {
		f.Unknown = UnknownBytesOf(record)
		if f.Number == 1 {
			f.Delta = 0
		}
	}
}

// IsPlainPcap reports whether a capture is a pcap file of something other than ERF records.
func IsPlainPcap(info hw.Info) bool {
	return info.Format == "pcap" && len(info.Interfaces) == 1 && info.Interfaces[0].LinkType != hw.LinkERF
}

// Conversation is a rule for which frames belong together. Package runtime documents it.
type Conversation struct {
	Kind   string
	Keys   [][]string
	Recent bool
}

// Tracked returns the headers that the trackers can supply to the events of a level.
func (p *Pump) Tracked(level *dec.Level) (tracked dec.HeaderSet) {
	offered := p.Bus.Program.Offered(level)
	for _, t := range p.trackers {
		for _, name := range t.Supplies {
			h := p.Bus.Program.Header(name)
			if h != nil && offered.Has(h) {
				tracked.Add(h)
			}
		}
		for _, s := range t.alsoSupplied(p.Bus.Program) {
			for _, h := range s.Headers {
				if offered.Has(h) {
					tracked.Add(h)
				}
			}
		}
	}
	return tracked
}
