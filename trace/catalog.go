package trace

import (
	"errors"
	"sync"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime"
)

// catalog is what a trace holds in memory, in a form that can be stored beside its chunks.
type catalog struct {
	Summary runtime.Summary
	Info    hw.Info
	Stamps  map[string]stamp
	Latest  int64

	Blocks []storedBlock
	// Positions has the start of each block and the end of the last. It is empty if the blocks are copies.
	Positions                 hw.Positions
	Events                    map[int][]storedChunk // by level
	Findings, Keys, Revisions []storedChunk

	Steady                    []dec.Offsets
	RuleIDs                   []string
	Withdrawn                 map[string]int
	Rules                     []event.Conversation
	RevisedRule, LastRevision int
}

type storedBlock struct {
	Count, Bytes   int
	Copied         storedExtent
	Sum            uint64
	Before, Latest int64
}

type storedChunk struct {
	Data, Brief      storedExtent
	Count, Low, High int
}

// storedExtent is an offset and a size.
type storedExtent [2]int64

func (e extent) stored() storedExtent { return storedExtent{e.offset, int64(e.size)} }
func (e storedExtent) extent() extent { return extent{e[0], int(e[1])} }

func (s *stream) stored() (chunks []storedChunk) {
	for _, c := range s.chunks {
		chunks = append(chunks, storedChunk{c.stored(), c.brief.stored(), c.count, c.low, c.high})
	}
	return chunks
}

func restoreStream(stored []storedChunk) stream {
	chunks, start := make([]*chunk, len(stored)), 0
	for i, c := range stored {
		chunks[i] = &chunk{extent: c.Data.extent(), brief: c.Brief.extent(), start: start, count: c.Count, low: c.Low, high: c.High}
		start += c.Count
	}
	return streamOf(chunks)
}

func (t *Trace) catalog() *catalog {
	c := &catalog{
		Summary: t.summary, Info: t.info, Stamps: t.stamps, Latest: t.latest,
		Events: map[int][]storedChunk{}, Findings: t.findings.stored(), Keys: t.keys.stored(), Revisions: t.revisions.stored(),
		Steady: t.steady, RuleIDs: t.ruleIDs, Withdrawn: t.withdrawn, Rules: t.rules, RevisedRule: t.revisedRule, LastRevision: t.lastRevision,
	}
	for i, b := range t.blocks {
		c.Blocks = append(c.Blocks, storedBlock{b.count, b.bytes, b.copied.stored(), b.sum, b.before, b.latest})
		if b.position == nil {
			continue
		}
		if i == 0 {
			c.Positions = append(c.Positions, *b.position)
		}
		c.Positions = append(c.Positions, *b.end)
	}
	for level, events := range t.events {
		if events != nil {
			c.Events[level] = events.stored()
		}
	}
	return c
}

// restore takes the program of the run that the catalog comes from.
func (c *catalog) restore(program *dec.Program, from *store) (*Trace, error) {
	if len(c.Positions) != 0 && len(c.Positions) != len(c.Blocks)+1 {
		return nil, errors.New("its blocks and their positions differ in number")
	}
	t := &Trace{
		program: program, levels: program.Levels(), store: from, readers: new(sync.Pool), browsable: true,
		summary: c.Summary, info: c.Info, provenance: event.ProvenanceOf(c.Info.Comments), stamps: c.Stamps, latest: c.Latest,
		steady: c.Steady, findings: restoreStream(c.Findings), ruleIDs: c.RuleIDs, withdrawn: c.Withdrawn,
		rules: c.Rules, keys: restoreStream(c.Keys), bounds: make([]keyBounds, len(c.Keys)),
		sides: event.SidesOf(program), revisions: restoreStream(c.Revisions), revisedRule: c.RevisedRule, lastRevision: c.LastRevision,
	}
	for i, b := range c.Blocks {
		restored := &block{first: t.stored + 1, count: b.Count, bytes: b.Bytes, copied: b.Copied.extent(), sum: b.Sum, before: b.Before, latest: b.Latest}
		if len(c.Positions) > 0 {
			restored.position, restored.end = &c.Positions[i], &c.Positions[i+1]
		}
		t.blocks, t.stored = append(t.blocks, restored), t.stored+b.Count
	}
	t.events = make([]*stream, len(t.levels))
	for level := range t.events {
		if chunks, kept := c.Events[level]; kept {
			t.events[level] = new(restoreStream(chunks))
		}
	}
	return t, nil
}
