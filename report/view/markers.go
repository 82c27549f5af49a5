package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/report/internal/web"
	"github.com/ibscript/ibscript/report/stats"
)

// A markerKind says who put a marker there. Only the user's own can be changed.
type markerKind string

const (
	ownMarker     markerKind = "marker"
	triggerMarker markerKind = "trigger"
	commentMarker markerKind = "comment" // in the capture
	scriptMarker  markerKind = "script"
)

type marker struct {
	Kind  markerKind `json:"kind"`
	Frame int        `json:"frame"`
	At    int64      `json:"at"`
	Time  string     `json:"time"`
	Note  web.Text   `json:"note"`
}

func newMarker(kind markerKind, frame int, time int64, note string) marker {
	return marker{kind, frame, time, web.Seconds(time), web.Text(note)}
}

type markerList struct {
	Markers []marker `json:"markers"` // in the order of their frames
	// Omitted counts the capture's comments and the script's marks that are not listed.
	Omitted int `json:"omitted"`
}

func (v *Viewer) ownMarkers(c *call) ([]marker, error) {
	if c.trace.Len() == 0 {
		return nil, nil
	}
	store, err := openMarkers(v.options.StateDir, c.trace)
	if err != nil {
		return nil, err
	}
	return store.list()
}

func (v *Viewer) listMarkers(c *call) (markerList, error) {
	own, err := v.ownMarkers(c)
	if err != nil {
		return markerList{}, err
	}
	list := markerList{Markers: append([]marker{}, own...)}
	if c.statistics != nil {
		list.Omitted = c.statistics.Marks.Omitted
		for _, m := range c.statistics.Marks.Rows {
			kind := commentMarker
			if m.Trigger {
				kind = triggerMarker
			}
			list.addNew(newMarker(kind, m.Frame, m.Time, m.Text))
		}
	}
	if c.result != nil {
		marks := c.result.Marks[:min(len(c.result.Marks), maxMarkers)]
		list.Omitted += len(c.result.Marks) - len(marks)
		for _, m := range marks {
			if m.Frame > 0 {
				list.addNew(newMarker(scriptMarker, m.Frame, m.Time, m.Text))
			}
		}
	}
	if c.untimed() {
		for i := range list.Markers {
			list.Markers[i].Time = ""
		}
	}
	slices.SortStableFunc(list.Markers, func(a, b marker) int { return a.Frame - b.Frame })
	return list, nil
}

// addNew leaves out what another marker already says, as the comments of an export do.
func (l *markerList) addNew(m marker) {
	repeats := func(other marker) bool { return other.Frame == m.Frame && other.comment() == m.comment() }
	if m.Kind == triggerMarker || !slices.ContainsFunc(l.Markers, repeats) {
		l.Markers = append(l.Markers, m)
	}
}

func (m marker) comment() string { return cmp.Or(string(m.Note), "marker") }

// changeMarker sets or removes the user's marker on a frame, and returns all markers.
func (v *Viewer) changeMarker(c *call) (markerList, error) {
	var change struct {
		Note   string `json:"note"`
		Remove bool   `json:"remove"`
	}
	frame, frameErr := c.frame()
	if err := cmp.Or(frameErr, c.body(&change)); err != nil {
		return markerList{}, err
	}
	store, err := openMarkers(v.options.StateDir, c.trace)
	if err != nil {
		return markerList{}, err
	}
	if change.Remove {
		err = store.remove(frame)
	} else {
		err = store.set(frame, strings.TrimSpace(change.Note))
	}
	if err != nil {
		return markerList{}, err
	}
	return v.listMarkers(c)
}

// A timing is what lies after one frame, through a later one.
type timing struct {
	Time string `json:"time"`
	stats.Volume
	stats.Speed
}

func timeBetween(c *call) (timing, error) {
	from, to, err := c.frameRange()
	if err != nil {
		return timing{}, err
	}
	between, err := stats.Between(c.ctx, c.trace, from, to)
	if err != nil {
		return timing{}, fmt.Errorf("cannot measure from frame %d to %d: %w", from, to, err)
	}
	if c.untimed() {
		return timing{"unknown", between.Volume, stats.Speed{}}, nil
	}
	return timing{dec.FormatDuration(between.Duration), between.Volume, between.Speed}, nil
}

// frameRange reads two frames that the trace has, and puts them in order.
func (c *call) frameRange() (first, last int, err error) {
	from, fromErr := c.number("first", 0)
	to, toErr := c.number("last", 0)
	if err := cmp.Or(fromErr, toErr); err != nil {
		return 0, 0, err
	}
	for _, frame := range []int{from, to} {
		if frame < 1 || frame > c.trace.Len() {
			return 0, 0, c.noSuchFrame(frame)
		}
	}
	return min(from, to), max(from, to), nil
}
