// Package sourcename tells scripts, tests and decoders by the endings of their names, in any letter case.
package sourcename

import "strings"

// IsScript reports whether a name is that of a Starlark file, which may be a test.
func IsScript(name string) bool { return endsIn(name, ".star") }

// IsTest reports whether a name is that of a file of tests.
func IsTest(name string) bool { return endsIn(name, "_test.star") }

// IsDecoder reports whether a name is that of a decoder.
func IsDecoder(name string) bool { return endsIn(name, ".dec") }

// IsSource reports whether a name is that of a script, a test or a decoder.
func IsSource(name string) bool { return IsScript(name) || IsDecoder(name) }

func endsIn(name, ending string) bool { return strings.HasSuffix(strings.ToLower(name), ending) }
