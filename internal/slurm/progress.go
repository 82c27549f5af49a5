package slurm

import (
	"fmt"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/term"
)

const shardBarWidth = 20

// progress shows how a run goes: as a bar on a terminal, and elsewhere as a line for each change.
type progress struct {
	log   *term.Output
	shown string
}

func (p *progress) Tell(news string) {
	p.erase()
	p.log.Line("slurm: %s", dec.Printable(news))
	_ = p.log.Flush() // there is nowhere to complain
}

func (p *progress) Progress(s Status) {
	text := fmt.Sprintf("%d of %s finished", s.Finished, term.Count(s.Shards, "shard"))
	add := func(count int, state string) {
		if count > 0 {
			text += fmt.Sprintf(", %d %s", count, state)
		}
	}
	add(s.Lost, "lost")
	add(s.Running, "running")
	add(s.Pending, "pending")
	if s.Reason != "" {
		text += " (" + dec.Printable(s.Reason) + ")"
	}
	switch {
	case text == p.shown:
	case p.log.Terminal:
		p.erase()
		// A line that wrapped could not be erased.
		fmt.Fprintf(p.log, "\x1b[?7l[%-*s] %s\x1b[?7h", shardBarWidth, strings.Repeat("#", s.Finished*shardBarWidth/s.Shards), text)
	default:
		p.Tell(text)
	}
	p.shown = text
}

func (p *progress) erase() {
	if p.log.Terminal && p.shown != "" {
		fmt.Fprint(p.log, "\r\x1b[2K")
		p.shown = ""
	}
}
