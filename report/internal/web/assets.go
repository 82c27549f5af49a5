// Package web holds what the HTML report and the viewer share: field trees, ladders, tables and plots.
// Each is data that Go gathers, and a script in assets that draws it.
//
// The scripts know no protocol, and read no global data. Every exact time and 64-bit value travels as text,
// because JavaScript would round it.
package web

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"io/fs"
	"strings"
)

//go:embed assets/*.js assets/*.css assets/uplot
var assets embed.FS

// Script joins the shared scripts and a page's own assets/*.js, each in the order of their names.
// They share one scope. The page's function start is called last.
func Script(own fs.FS) string {
	return join(assets, "assets/uplot/*.js") + "(() => {\n\"use strict\";\n" + join(assets, "assets/*.js") + join(own, "assets/*.js") + "start();\n})();\n"
}

// Style joins the shared style sheets and a page's own assets/*.css.
func Style(own fs.FS) string {
	return join(assets, "assets/uplot/*.css") + join(assets, "assets/*.css") + join(own, "assets/*.css")
}

// Licence is that of uPlot, which a page must carry.
func Licence() string { return join(assets, "assets/uplot/LICENSE") }

// Digest names an inline script or style in a content security policy.
func Digest(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "sha256-" + base64.StdEncoding.EncodeToString(sum[:])
}

func join(files fs.FS, pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(files, pattern) // the patterns are constant, and the files embedded
	for _, name := range names {
		data, _ := fs.ReadFile(files, name)
		all.Write(data)
		all.WriteByte('\n')
	}
	// A browser drops the carriage returns of a Windows checkout before it takes the digest.
	return strings.ReplaceAll(all.String(), "\r", "")
}
