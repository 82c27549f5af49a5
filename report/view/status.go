package view

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"path/filepath"
	"time"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime"
)

// longestWait ends a request for news before a tunnel or a proxy would.
const longestWait = 25 * time.Second

// status is what the page needs to know of the whole.
type status struct {
	// Version differs whenever anything else does.
	Version  string          `json:"version"`
	Session  int             `json:"session"`
	Name     string          `json:"name"`
	Frames   int             `json:"frames"`
	Done     bool            `json:"done"`
	Progress float64         `json:"progress"`
	Duration int64           `json:"duration"`
	Untimed  bool            `json:"untimed,omitempty"`
	Verdict  runtime.Verdict `json:"verdict,omitempty"`
	Trigger  int             `json:"trigger"`
	// JudgedTo is the frame at which the script stopped its run, if the rows go on from there.
	JudgedTo int           `json:"judgedTo,omitempty"`
	Levels   []levelStatus `json:"levels"`
	// Problem is an error of a script, a decoder or the run. Warning says why the capture was read only in part.
	Problem string `json:"problem,omitempty"`
	Warning string `json:"warning,omitempty"`
}

type levelStatus struct {
	Name  string `json:"name"`
	Doc   string `json:"doc"`
	Count int    `json:"count"`
}

// serveStatus waits, if the page already has the version that it names, until there is another.
func (v *Viewer) serveStatus(w http.ResponseWriter, r *http.Request) {
	current, replaced := v.shown.get()
	now, grown := current.session.reading.get()
	if r.URL.Query().Get("after") == versionOf(current, now) {
		select {
		case <-replaced:
		case <-grown:
		case <-time.After(longestWait):
		case <-r.Context().Done():
		case <-v.ctx.Done():
		}
	}
	v.serveCall(w, r, asJSON(v.describeStatus))
}

func versionOf(current shown, now reading) string {
	return fmt.Sprintf("%d-%d-%t-%x", current.session.number, now.trace.Len(), now.done, crc32.ChecksumIEEE([]byte(current.problem)))
}

func (v *Viewer) describeStatus(c *call) (status, error) {
	current, _ := v.shown.get()
	current.session = c.session
	s := status{
		Version: versionOf(current, c.reading), Session: c.session.number, Name: dec.Printable(filepath.Base(v.options.Path)),
		Frames: c.trace.Len(), Done: c.done, Progress: c.progress, Duration: c.trace.Duration(), Trigger: c.trigger(),
		Untimed: c.untimed(), Problem: current.problem,
	}
	if c.failure != nil && s.Problem == "" {
		s.Problem = c.failure.Error()
	}
	s.Problem = dec.PrintableLines(s.Problem)
	if c.result != nil {
		s.Verdict = c.result.Verdict
	}
	if c.prefix != nil {
		s.JudgedTo = c.prefix.Len()
	}
	if c.done {
		s.Warning = dec.Printable(c.trace.Summary().Problem)
	}
	for _, level := range c.program().Levels() {
		described := levelStatus{Name: level.Name, Doc: "One frame of the capture", Count: c.trace.Count(level.Name)}
		if level.Header != nil {
			described.Doc = level.Header.Doc
		}
		s.Levels = append(s.Levels, described)
	}
	return s, nil
}

// trigger returns the trigger frame of a recording. It is 0 for another capture, and until the run has ended.
func (r reading) trigger() int {
	if r.statistics == nil {
		return 0
	}
	for _, mark := range r.statistics.Marks.Rows {
		if mark.Trigger {
			return mark.Frame
		}
	}
	return 0
}
