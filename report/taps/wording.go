package taps

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/term"
)

// Summary says in one line what happened, with the count of each kind.
func (r *Report) Summary() string {
	var parts []string
	for _, kind := range Kinds() {
		if n := r.Counts.Of(kind); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", kind))
		}
	}
	if parts == nil {
		parts = []string{"None lost, changed, duplicated or reordered"}
	}
	return strings.Join(parts, ", ") + "; " + term.Count(r.Shared, "packet") + " seen at more than one tap"
}

// Detail says what is special about a packet's fault, or is empty.
func (p *Packet) Detail() string {
	var parts []string
	for _, c := range p.Changes {
		parts = append(parts, c.Field+": "+c.Before+" > "+c.After)
	}
	switch {
	case p.Kind == Duplicated:
		return "again in frame " + strconv.Itoa(p.Copy) + " of " + Label(p.To)
	case p.Resent:
		return "sent again"
	}
	return strings.Join(parts, ", ")
}
