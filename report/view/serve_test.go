package view

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// lossCapture has 18 frames. One request is missing before frame 6, frame 10 is its NAK, and frames 11 to 15 are sent again.
const lossCapture = "../../docs/samples/loss.pcap"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var (
	plainEngine   = sync.OnceValue(func() *runtime.Engine { return must(stdlib.NewEngine(stdlib.Options{})) })
	shippedChecks = sync.OnceValues(func() (*runtime.Script, error) { return plainEngine().Compile(runtime.Options{}, stdlib.DefaultChecks) })
)

// served is a viewer that a test asks without a network.
type served struct {
	*Viewer
	t *testing.T
}

// serve returns once the capture has been read. By default it runs the shipped checks, and caches nothing.
func serve(t *testing.T, options Options) served {
	t.Helper()
	if options.Compile == nil {
		options.Compile = func(context.Context, func(string)) (*runtime.Script, error) { return shippedChecks() }
	}
	options.NoCache = options.CacheDir == ""
	v, err := New(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(v.Close)
	s := served{v, t}
	s.until("the end of the run", func(now status) bool { return now.Done })
	return s
}

func (s served) send(r *http.Request) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, r)
	return answer
}

func localRequest(method, address string) *http.Request {
	r := httptest.NewRequest(method, address, nil)
	r.RemoteAddr = "127.0.0.1:50000"
	return r
}

// request takes names and values in turn.
func (s served) request(method, name string, params ...string) *httptest.ResponseRecorder {
	query := url.Values{"token": {s.token}}
	for i := 0; i < len(params); i += 2 {
		query.Set(params[i], params[i+1])
	}
	return s.send(localRequest(method, "http://127.0.0.1:8080/api/"+name+"?"+query.Encode()))
}

func ask[T any](s served, name string, params ...string) (value T) {
	s.t.Helper()
	answer := s.request(http.MethodGet, name, params...)
	if err := json.Unmarshal(answer.Body.Bytes(), &value); err != nil {
		s.t.Fatalf("%s %q: %d %s", name, params, answer.Code, answer.Body)
	}
	return value
}

func (s served) until(what string, passes func(status) bool) status {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		now := ask[status](s, "status")
		if passes(now) {
			return now
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("waited in vain for %s: %+v", what, now)
		}
	}
}

// rows waits for the end of the search.
func (s served) rows(params ...string) []row {
	s.t.Helper()
	for {
		if answer := ask[rowsAnswer](s, "rows", append([]string{"count", "500"}, params...)...); answer.Done {
			return answer.Rows
		}
	}
}

func (s served) frames(params ...string) (frames []int) {
	s.t.Helper()
	for _, r := range s.rows(params...) {
		frames = append(frames, r.Frame)
	}
	return frames
}

// save replaces a file as an editor does.
func save(t *testing.T, path string, data []byte) {
	t.Helper()
	draft := filepath.Join(t.TempDir(), "draft")
	if err := errors.Join(os.WriteFile(draft, data, 0o644), os.Rename(draft, path)); err != nil {
		t.Fatal(err)
	}
}
