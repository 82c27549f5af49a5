package view

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func (s served) changeMarker(frame int, change string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, fmt.Sprintf("http://127.0.0.1/api/markers?token=%s&frame=%d", s.token, frame), strings.NewReader(change))
	r.RemoteAddr = "127.0.0.1:50000"
	return s.send(r)
}

func (s served) mark(frame int, note string) {
	s.t.Helper()
	if answer := s.changeMarker(frame, string(must(json.Marshal(map[string]string{"note": note})))); answer.Code != http.StatusOK {
		s.t.Errorf("marking frame %d: %s", frame, answer.Body)
	}
}

func (s served) hasMarkers(want string) {
	s.t.Helper()
	var got []string
	for _, m := range ask[markerList](s, "markers").Markers {
		got = append(got, fmt.Sprint(m.Frame, " ", m.Kind, " ", m.Note))
	}
	if strings.Join(got, "|") != want {
		s.t.Errorf("the markers are %q, want %q", got, want)
	}
}

func fileOf(t *testing.T, name string, data []byte) string {
	path := filepath.Join(t.TempDir(), name)
	save(t, path, data)
	return path
}

// madeOfLoss returns a capture of so many frames, taken in turn from lossCapture, a microsecond apart, and perhaps changed.
func madeOfLoss(t *testing.T, count int, change func(number int, f *hw.Frame)) string {
	source := must(hw.Open(lossCapture))
	defer source.Close()
	var frames []hw.Frame
	for f := new(hw.Frame); source.Next(f) == nil; {
		frames = append(frames, f.Clone())
	}
	var file bytes.Buffer
	w := hw.NewWriter(&file, hw.WriterOptions{})
	for i := range count {
		f := frames[i%len(frames)].Clone()
		f.Time = frames[0].Time + int64(i)*1000
		change(i+1, &f)
		must(0, w.Write(&f))
	}
	must(0, w.Flush())
	return fileOf(t, "made.pcapng", file.Bytes())
}

func unchanged(int, *hw.Frame) {}

func TestMarkersFollowTheCapturesContent(t *testing.T) {
	state := t.TempDir()
	first := serve(t, Options{Path: madeOfLoss(t, 12, unchanged), StateDir: state})
	first.mark(10, "a NAK")
	first.mark(3, "")
	first.mark(10, " the NAK <b>é</b> ")
	first.hasMarkers("3 marker |10 marker the NAK <b>é</b>")

	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(must(os.ReadFile(madeOfLoss(t, 18, unchanged)))))
	must(0, packer.Close())
	serve(t, Options{Path: fileOf(t, "grown.gz", packed.Bytes()), StateDir: state}).hasMarkers("3 marker |10 marker the NAK <b>é</b>")

	// Two runs of a simulation begin alike.
	other := serve(t, Options{StateDir: state, Path: madeOfLoss(t, 12, func(number int, f *hw.Frame) {
		if number == 10 {
			f.Time++
		}
	})})
	other.hasMarkers("3 marker ")
	other.mark(10, "another")
	other.changeMarker(3, `{"remove": true}`)
	first.hasMarkers("10 marker the NAK <b>é</b>")

	if mode := must(os.Stat(filepath.Join(state, "markers"))).Mode(); mode.Perm() != 0o700 {
		t.Errorf("the markers' folder has the mode %v", mode)
	}
}

func TestTwoViewersLoseNoMarker(t *testing.T) {
	options := Options{Path: lossCapture, StateDir: t.TempDir()}
	viewers := []served{serve(t, options), serve(t, options)}
	var marking sync.WaitGroup
	var want []string
	for frame := 1; frame <= 18; frame++ {
		marking.Go(func() { viewers[frame%2].mark(frame, "x") })
		want = append(want, fmt.Sprint(frame, " marker x"))
	}
	marking.Wait()
	viewers[0].hasMarkers(strings.Join(want, "|"))
}

func TestMarkersAreKeptUpToTheLimits(t *testing.T) {
	state := t.TempDir()
	s := serve(t, Options{Path: lossCapture, StateDir: state})
	s.mark(1, strings.Repeat("é", 500))
	folder := must(filepath.Glob(filepath.Join(state, "markers", "*")))[0]
	for i := range 998 {
		must(0, os.WriteFile(filepath.Join(folder, fmt.Sprint(100+i, "-0")), nil, 0o600))
	}
	s.mark(2, "the last")
	s.mark(1, "changed")
	for _, c := range []struct {
		frame        int
		change, want string
	}{
		{3, `{}`, "up to 1000 markers"},
		{1, `{"note": "` + strings.Repeat("x", 501) + `"}`, "up to 500 characters"},
		{1, `{"note": "a\nb"}`, "one line"},
		{19, `{}`, "no frame 19"},
		{1, `note`, "cannot be read"},
	} {
		if answer := s.changeMarker(c.frame, c.change); answer.Code != http.StatusBadRequest || !strings.Contains(answer.Body.String(), c.want) {
			t.Errorf("got %d %s, want %q", answer.Code, answer.Body, c.want)
		}
	}
	s.hasMarkers("1 marker changed|2 marker the last")
}

func TestAMarkerThatCannotBeKeptIsRefused(t *testing.T) {
	answer := serve(t, Options{Path: lossCapture, StateDir: fileOf(t, "no folder", nil)}).changeMarker(1, `{}`)
	if answer.Code == http.StatusOK || !strings.Contains(answer.Body.String(), "cannot keep the marker") {
		t.Errorf("got %d %s", answer.Code, answer.Body)
	}
}

func TestCommentsTriggersAndMarksAreMarkers(t *testing.T) {
	comments := map[int][]string{2: {"from Wireshark"}, 4: {"trigger: a NAK", "mark: pin 3"}}
	capture := madeOfLoss(t, 18, func(number int, f *hw.Frame) { f.Comments = comments[number] })
	options, _ := scripted(t, capture, "def seen(p): mark('refused')\non('aeth.kind == NAK', seen)\n"+passingScript)
	options.StateDir = t.TempDir()
	serve(t, options).hasMarkers("2 comment from Wireshark|4 trigger a NAK|4 comment pin 3|10 script refused")
}
