//go:build amd64 || arm64

// Package prefetch asks the processor to fetch memory that will soon be used. Go has no way to say so.
package prefetch

// Lines fetches the cache lines at four addresses, which need not be valid.
func Lines(a, b, c, d uintptr)
