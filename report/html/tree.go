package html

import "slices"

// A field is a line of a frame's tree, before its words are shared.
type field struct {
	depth, bit, bits        int
	label, text, doc, color string
}

// A line is depth, bit and bits, then label, text, doc and color as indexes of the page's words.
type line [7]int

// treeStore keeps each word and each line of the page's trees once.
type treeStore struct {
	page  *content
	words map[string]int
	lines map[line]int
	// placed is the line of each field that has one. Frames share most of their fields.
	placed map[*field]int
}

func newTreeStore(page *content) *treeStore {
	return &treeStore{page, map[string]int{}, map[line]int{}, map[*field]int{}}
}

// add gives a frame its tree and bytes if they fit, and otherwise takes them away.
func (s *treeStore) add(f *frame, room *budget) {
	fits := room.spend((len(f.Head)+len(f.Tail))*4/3 + 40 + 7*len(f.fields))
	word := func(w string) int { return intern(s.words, &s.page.Words, w, text(w), room, &fits) }
	f.Tree = slices.Grow(f.Tree, len(f.fields))
	for _, from := range f.fields {
		at, known := s.placed[from]
		if !known {
			l := line{from.depth, from.bit, from.bits, word(from.label), word(from.text), word(from.doc), word(from.color)}
			at = intern(s.lines, &s.page.Lines, l, l, room, &fits)
		}
		if !known && fits {
			s.placed[from] = at
		}
		f.Tree = append(f.Tree, at)
	}
	f.fields = nil
	if !fits {
		f.Tree, f.Head, f.Tail = nil, nil, nil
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
