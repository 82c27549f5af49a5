// Package scripts holds the Starlark that ships inside ibscript.
package scripts

import "embed"

// FS holds the shipped scripts under the paths that users give, such as "checks/link.star".
//
//go:embed all:checks all:coverage all:examples all:triggers
var FS embed.FS
