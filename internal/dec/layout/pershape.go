package layout

import "sync/atomic"

// PerShape remembers one value for each shape. The zero value is ready to use.
type PerShape[T any] struct{ entries []shapeEntry[T] }

type shapeEntry[T any] struct {
	shape *Shape
	value T
}

// Get returns the value stored for s, or nil. The pointer is valid until the next Put.
func (c *PerShape[T]) Get(s *Shape) *T {
	if s.ID < len(c.entries) && c.entries[s.ID].shape == s {
		return &c.entries[s.ID].value
	}
	return nil
}

// Put stores a value for s, and returns the value that it displaces, or the zero value.
func (c *PerShape[T]) Put(s *Shape, value T) (displaced T) {
	if missing := s.ID + 1 - len(c.entries); missing > 0 {
		c.entries = append(c.entries, make([]shapeEntry[T], missing)...)
	}
	displaced = c.entries[s.ID].value
	c.entries[s.ID] = shapeEntry[T]{s, value}
	return displaced
}

// All yields every stored value.
func (c *PerShape[T]) All(yield func(T) bool) {
	for _, entry := range c.entries {
		if entry.shape != nil && !yield(entry.value) {
			return
		}
	}
}

// SharedPerShape is a [PerShape] that any goroutine may use. It may forget a value. The zero value is ready to use.
type SharedPerShape[T any] struct {
	entries [256]atomic.Pointer[shapeEntry[T]]
}

// Get returns the value stored for s, which must not be changed, or nil.
func (c *SharedPerShape[T]) Get(s *Shape) *T {
	if entry := c.entries[uint8(s.ID)].Load(); entry != nil && entry.shape == s {
		return &entry.value
	}
	return nil
}

// Put stores a value for s.
func (c *SharedPerShape[T]) Put(s *Shape, value T) {
	c.entries[uint8(s.ID)].Store(&shapeEntry[T]{s, value})
}
