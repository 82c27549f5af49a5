package view

import (
	"cmp"
	"context"
	"slices"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/trace"
)

const (
	listedConversations = 500
	alike               = trace.DifferenceKind("alike")
)

// A pair is a row: the ordinals of an old event and of its partner, with -1 for a side that has none.
type pair [2]int32

// An alignment lays the events of one level out in rows. They keep the order of the old run. An event that
// only the new run has follows the one before it in its own conversation, wherever the interleaving has put that.
type alignment struct {
	*trace.Comparison
	all           []pair
	conversations []pairConversation
	// conversationOf gives, by side and ordinal, the index in conversations.
	conversationOf [2][]int32
	listings       memo[int, *pairListing]
}

// A pairConversation is a conversation of the old run with its like in the new one, or one that only the new run has.
type pairConversation struct {
	ID          int    `json:"id"` // one more than its index
	Name        string `json:"name"`
	Differences int    `json:"differences"`

	side, frame int
	key         trace.Conversation
}

func (c *pairCall) align(level *dec.Level) (*alignment, error) {
	options := trace.CompareOptions{Level: level.Name, Ignore: c.of.options.Ignore, MaxDifferences: 1, Partners: true}
	comparison, err := trace.Compare(c.ctx, c.sides[0].session.engine, c.sides[0].trace, c.sides[1].trace, options)
	if err != nil {
		return nil, err
	}
	a := &alignment{Comparison: comparison}
	for side, run := range c.sides {
		if err := a.groupEvents(c.ctx, side, run.trace, level); err != nil {
			return nil, err
		}
	}
	a.arrange()
	for _, p := range a.all {
		if a.kind(p) != alike {
			a.conversations[a.conversation(p)].Differences++
		}
	}
	return a, c.nameConversations(a.conversations)
}

// groupEvents finds each event's conversation. One of the new run joins that of its first partner.
func (a *alignment) groupEvents(ctx context.Context, side int, t *trace.Trace, level *dec.Level) error {
	own, found := make([]int32, 0, t.Count(level.Name)), []pairConversation{}
	indexes := map[trace.Conversation]int32{}
	err := eachFirstFrame(t, level, func(frame int) error {
		key, err := t.Conversation(frame)
		index, known := indexes[key]
		if !known {
			index = int32(len(found))
			indexes[key], found = index, append(found, pairConversation{side: side, frame: frame, key: key})
		}
		own = append(own, index)
		return cmp.Or(err, ctx.Err())
	})
	if err != nil {
		return err
	}
	shared := slices.Repeat([]int32{-1}, len(found))
	for ordinal, index := range own {
		if partner := a.Partners[side][ordinal]; side == 1 && partner >= 0 && shared[index] < 0 {
			shared[index] = a.conversationOf[0][partner]
		}
	}
	for index, conversation := range found {
		if shared[index] < 0 {
			shared[index], conversation.ID = int32(len(a.conversations)), len(a.conversations)+1
			a.conversations = append(a.conversations, conversation)
		}
	}
	for ordinal, index := range own {
		own[ordinal] = shared[index]
	}
	a.conversationOf[side] = own
	return nil
}

func eachFirstFrame(t *trace.Trace, level *dec.Level, visit func(frame int) error) error {
	if level.Index == 0 {
		for frame := 1; frame <= t.Len(); frame++ {
			if err := visit(frame); err != nil {
				return err
			}
		}
		return nil
	}
	for p, err := range t.Range(level.Name, 0, t.Count(level.Name)) {
		if err != nil {
			return err
		}
		if err := visit(framesOf(handle.Of(p))[0]); err != nil {
			return err
		}
	}
	return nil
}

func (a *alignment) arrange() {
	// An extra event goes before the old one at its conversation's place. That starts at the first partner.
	places := slices.Repeat([]int32{-1}, len(a.conversations))
	for ordinal, partner := range slices.Backward(a.Partners[1]) {
		if partner >= 0 {
			places[a.conversationOf[1][ordinal]] = partner
		}
	}
	var extras []pair // each with its place
	var latest int32
	for ordinal, partner := range a.Partners[1] {
		conversation := a.conversationOf[1][ordinal]
		place := &places[conversation]
		if partner >= 0 {
			*place, latest = partner+1, partner+1
			continue
		}
		if *place < 0 || a.conversations[conversation].side == 1 {
			*place = max(*place, latest)
		}
		extras = append(extras, pair{*place, int32(ordinal)})
	}
	slices.SortStableFunc(extras, func(x, y pair) int { return cmp.Compare(x[0], y[0]) })
	a.all = make([]pair, 0, len(a.Partners[0])+len(extras))
	for ordinal := range int32(len(a.Partners[0]) + 1) {
		for ; len(extras) > 0 && extras[0][0] == ordinal; extras = extras[1:] {
			a.all = append(a.all, pair{-1, extras[0][1]})
		}
		if int(ordinal) < len(a.Partners[0]) {
			a.all = append(a.all, pair{ordinal, a.Partners[0][ordinal]})
		}
	}
}

func (a *alignment) kind(p pair) trace.DifferenceKind {
	switch {
	case p[0] < 0:
		return trace.Extra
	case p[1] < 0:
		return trace.Missing
	case a.Unlike[p[0]]:
		return trace.Changed
	}
	return alike
}

func (a *alignment) conversation(p pair) int32 {
	if p[0] < 0 {
		return a.conversationOf[1][p[1]]
	}
	return a.conversationOf[0][p[0]]
}

// A pairListing is the rows of one conversation, or of all.
type pairListing struct {
	*alignment
	chosen      int // the conversation's ID, or 0
	rows        []pair
	differences int
	first       int
}

func (a *alignment) list(chosen int) *pairListing {
	l := &pairListing{alignment: a, chosen: chosen}
	if chosen == 0 {
		l.rows = a.all
	}
	for _, p := range a.all {
		if int(a.conversation(p))+1 == chosen {
			l.rows = append(l.rows, p)
		}
	}
	for _, p := range l.rows {
		if a.kind(p) != alike {
			l.differences++
		}
	}
	l.first = max(l.seek(0, 1), 0)
	if a.First == nil || a.First.Kind == trace.Cut {
		return l
	}
	// The earliest need not be the topmost, as the runs may interleave otherwise.
	earliest := pair{int32(a.First.Ordinals[0]), int32(a.First.Ordinals[1])}
	if a.First.Level != a.Level { // it is about the message that these packets begin
		earliest = pair{int32(a.First.Frames[0] - 1), int32(a.First.Frames[1] - 1)}
	}
	if row := slices.Index(l.rows, earliest); row >= 0 {
		l.first = row
	}
	return l
}

// seek returns the first row, from one on and by steps of 1 or -1, at which a difference begins, or -1.
// Neighbours that the same side lacks are one difference.
func (l *pairListing) seek(row, step int) int {
	for ; row >= 0 && row < len(l.rows); row += step {
		kind := l.kind(l.rows[row])
		if kind == trace.Changed || kind != alike && (row == 0 || l.kind(l.rows[row-1]) != kind) {
			return row
		}
	}
	return -1
}

// choices lists the conversations to choose from, with those that differ first.
func (l *pairListing) choices() []pairConversation {
	all := append([]pairConversation{}, l.conversations...)
	slices.SortStableFunc(all, func(a, b pairConversation) int { return min(b.Differences, 1) - min(a.Differences, 1) })
	listed := all[:min(len(all), listedConversations)]
	if l.chosen > 0 && !slices.Contains(listed, l.conversations[l.chosen-1]) {
		listed = append(listed, l.conversations[l.chosen-1])
	}
	return listed
}
