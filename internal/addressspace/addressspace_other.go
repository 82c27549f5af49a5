//go:build !linux

// Package addressspace keeps Starlark from taking most of what ulimit -v allows, on Linux.
package addressspace

// Restore has nothing to undo here.
func Restore() {}
