// Package html writes reports for a browser, each one file that needs nothing else.
//
// A page is made from data alone: [Stats] from statistics, [Tests] and [Merged] from their reports, and a [Verification] from
// results, with the index and the statistics of the same run.
//
// Go gathers a [Page] within a size budget and embeds it as JSON; the scripts in assets draw it.
package html

import (
	"embed"
	"encoding/json"
	"fmt"
	stdhtml "html"
	"io"
	"strings"

	"github.com/ibscript/ibscript/report/internal/web"
)

//go:embed assets/*.js assets/*.css
var assets embed.FS

// Page is a report that is ready to be written.
type Page struct{ content content }

type content struct {
	Command string `json:"command"`
	Verdict string `json:"verdict,omitempty"`
	Title   text   `json:"title"`
	Summary text   `json:"summary"`
	Tiles   []tile `json:"tiles,omitempty"`

	Rules    []*rule       `json:"rules,omitempty"`
	Findings []*finding    `json:"findings,omitempty"`
	Traces   []*traceEntry `json:"traces,omitempty"`
	// Missing names the traces that a baseline has and the run lacks.
	Missing []text  `json:"missing,omitempty"`
	Tests   []test  `json:"tests,omitempty"`
	Totals  *totals `json:"totals,omitempty"`

	// Frames share their Lines, and lines their Words.
	Lines []line `json:"lines,omitempty"`
	Words []text `json:"words,omitempty"`

	LeftOut []text `json:"leftOut,omitempty"`
}

// errorVerdict stands for work that could not be done, as ERROR does in the terminal.
const errorVerdict = "error"

// A tile is one figure under the verdict, which leads to a section.
type tile struct {
	Value   text   `json:"value"`
	Label   text   `json:"label"`
	Tone    string `json:"tone,omitempty"`
	Section string `json:"section"`
}

// count adds a tile, unless there is nothing to count.
func (c *content) count(n int, one, many, tone, section string) {
	if n == 1 {
		many = one
	}
	if n > 0 {
		c.Tiles = append(c.Tiles, tile{text(fmt.Sprint(n)), text(many), tone, section})
	}
}

// leaveOut tells the reader of n things, if there are any.
func (c *content) leaveOut(n int, what string) {
	if n > 0 {
		c.LeftOut = append(c.LeftOut, text(fmt.Sprintf("%s: %d.", what, n)))
	}
}

const skeleton = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src '%[1]s'; style-src '%[2]s'; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>%[3]s</title>
<style>%[4]s</style>
</head>
<body>
<noscript><h1>%[3]s</h1><p>%[5]s</p><p>The rest of this report needs JavaScript. If a CI server blocks it, download the file and open it from disk.</p></noscript>
<script type="application/json" id="data">%[6]s</script>
<script type="text/plain" id="licence">%[7]s</script>
<script>%[8]s</script>
</body>
</html>
`

// Write writes the page. The same page always gives the same bytes.
func (p *Page) Write(w io.Writer) error {
	data, err := json.Marshal(&p.content) // escapes "<", so no text can end the element
	if err != nil {
		return err
	}
	style, script := web.Style(assets), web.Script(assets)
	title := strings.TrimSpace(strings.ToUpper(p.content.Verdict)+" "+p.content.Title.Shown()) + " · ibscript " + p.content.Command
	_, err = fmt.Fprintf(w, skeleton, web.Digest(script), web.Digest(style), stdhtml.EscapeString(title), style,
		stdhtml.EscapeString(p.content.Summary.Shown()), data, web.Licence(), script)
	return err
}
