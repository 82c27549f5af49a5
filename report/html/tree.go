package html

import (
	"slices"

	"github.com/ibscript/ibscript/report/internal/web"
)

// A frame is as the page has it.
type frame struct {
	*web.Frame
	// Tree indexes the page's lines, and Start is the place in it of the field to start at.
	Tree  []int `json:"tree,omitempty"`
	Start int   `json:"start,omitempty"`
}

// A line is depth, bit and bits, then label, text, doc and color as indexes of the page's words, and 1 if it is folded.
type line [8]int

// treeStore keeps each word and each line of the page's trees once.
type treeStore struct {
	page  *content
	words map[text]int
	lines map[line]int
	// placed is the line of each field that has one. Frames share most of their fields.
	placed map[placedField]int
	fields []web.Field // of the frame at hand
}

type placedField struct {
	*web.Field
	folded bool
}

func newTreeStore(page *content) *treeStore {
	return &treeStore{page: page, words: map[text]int{}, lines: map[line]int{}, placed: map[placedField]int{}}
}

// add gives a frame its tree and bytes if they fit, and otherwise takes them away.
func (s *treeStore) add(f *frame, room *budget) {
	fits := room.spend((len(f.Head)+len(f.Tail))*4/3 + 52 + 7*len(f.Fields))
	word := func(w text) int { return intern(s.words, &s.page.Words, w, w, room, &fits) }
	s.fields = s.fields[:0]
	for _, shared := range f.Fields {
		s.fields = append(s.fields, *shared)
	}
	web.Arrange(s.fields)
	f.Tree = slices.Grow(f.Tree, len(f.Fields))
	for i, from := range s.fields {
		key := placedField{f.Fields[i], from.Folded}
		at, known := s.placed[key]
		if !known {
			l := line{from.Depth, from.Bit, from.Bits, word(from.Label), word(from.Text), word(from.Doc), word(text(from.Color))}
			if from.Folded {
				l[7] = 1
			}
			at = intern(s.lines, &s.page.Lines, l, l, room, &fits)
		}
		if !known && fits {
			s.placed[key] = at
		}
		if from.Start {
			f.Start = i
		}
		f.Tree = append(f.Tree, at)
	}
	f.Fields = nil
	if !fits {
		f.Tree, f.Start, f.Head, f.Tail = nil, 0, nil, nil
	}
}

// intern returns a value's place in a list, to which it is added if it is new. It clears fits if there is no room for that.
func intern[K comparable, V any](index map[K]int, list *[]V, key K, value V, room *budget, fits *bool) int {
	if i, known := index[key]; known {
		return i
	}
	*fits = *fits && room.take(value)
	if !*fits {
		return 0
	}
	index[key], *list = len(*list), append(*list, value)
	return index[key]
}
