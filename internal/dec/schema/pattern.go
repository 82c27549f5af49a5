package schema

import "bytes"

// StartsLike reports whether data equals the pattern's first len(data) bytes.
func (p Pattern) StartsLike(data []byte) bool {
	if p.Care == nil {
		return bytes.Equal(data, p.Bytes[:len(data)])
	}
	for i, b := range data {
		if b&p.Care[i] != p.Bytes[i] {
			return false
		}
	}
	return true
}
