package prefetch

import "unsafe"

// Line is the size of a cache line.
const Line = 64

// At returns the address of an element of a slice, which may lie beyond its end.
func At[T any](values []T, index int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(values))) + uintptr(index)*unsafe.Sizeof(*new(T))
}
