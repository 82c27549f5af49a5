package prefetch

import "unsafe"

// Line is the size of a cache line.
const Line = 64

// At returns the address of an element of a slice, which may lie beyond its end.
func At[T any](values []T, index int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(values))) + uintptr(index)*unsafe.Sizeof(*new(T))
}

// Value fetches all of what a pointer, which may be nil, points to.
func Value[T any](pointer *T) {
	start := uintptr(unsafe.Pointer(pointer))
	last := start + unsafe.Sizeof(*pointer) - 1
	for at := start &^ (Line - 1); at <= last && start != 0; at += 4 * Line {
		Lines(at, min(at+Line, last), min(at+2*Line, last), min(at+3*Line, last))
	}
}
