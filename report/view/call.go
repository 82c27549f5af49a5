package view

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
)

const maxBodyBytes = 1 << 20

// A call is one request, with the session that answers it and what that had read when the request came.
type call struct {
	reading
	ctx     context.Context // ends with the request or the session
	session *session
	request *http.Request
	query   url.Values
}

func (c *call) program() *dec.Program { return handle.Of(c.trace.Program()) }

func (c *call) text(name string) string { return c.query.Get(name) }

// number reads a whole number that is not negative.
func (c *call) number(name string, fallback int) (int, error) {
	if c.text(name) == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.text(name))
	if err != nil || n < 0 {
		return 0, refuse("%s is %q, which is not a count", name, c.text(name))
	}
	return n, nil
}

// body reads the request's JSON.
func (c *call) body(into any) error {
	if err := json.NewDecoder(c.request.Body).Decode(into); err != nil {
		return refuse("the request cannot be read: %v", err)
	}
	return nil
}

// A refusal is a mistake in what was asked, and no fault of the viewer or the capture.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

func get[T any](v *Viewer, name string, answer func(*call) (T, error)) {
	v.route("GET /api/"+name, asJSON(answer))
}

func post[T any](v *Viewer, name string, answer func(*call) (T, error)) {
	v.route("POST /api/"+name, asJSON(answer))
}

func asJSON[T any](answer func(*call) (T, error)) func(*call, http.ResponseWriter) error {
	return func(c *call, w http.ResponseWriter) error {
		value, err := answer(c)
		if err != nil {
			return err
		}
		return writeJSON(w, value)
	}
}

func writeJSON(w http.ResponseWriter, value any) error {
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}

// download adds an endpoint that writes its own answer.
func download(v *Viewer, name string, write func(*call, http.ResponseWriter) error) {
	v.route("GET /api/"+name, write)
}

func (v *Viewer) route(pattern string, write func(*call, http.ResponseWriter) error) {
	v.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) { v.serveCall(w, r, write) })
}

func (v *Viewer) serveCall(w http.ResponseWriter, r *http.Request, write func(*call, http.ResponseWriter) error) {
	s := v.hold()
	if s == nil {
		http.Error(w, "the viewer has been closed", http.StatusServiceUnavailable)
		return
	}
	defer s.users.Done()
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, cancel)()
	r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
	c := &call{ctx: ctx, session: s, request: r, query: r.URL.Query()}
	c.reading, _ = s.reading.get()
	answer := &answerWriter{ResponseWriter: w}
	if err := write(c, answer); err != nil {
		answer.fail(err)
	}
}

// answerWriter knows whether it is too late to answer with an error.
type answerWriter struct {
	http.ResponseWriter
	begun bool
}

func (w *answerWriter) Write(data []byte) (int, error) {
	w.begun = true
	return w.ResponseWriter.Write(data)
}

func (w *answerWriter) fail(err error) {
	if w.begun {
		panic(http.ErrAbortHandler) // so that half a file does not pass for a whole one
	}
	code := http.StatusInternalServerError
	switch {
	case errors.As(err, new(refusal)):
		code = http.StatusBadRequest
	case errors.Is(err, context.Canceled):
		code, err = http.StatusServiceUnavailable, errors.New("the trace is being read again; try once more")
	}
	w.Header().Del("Content-Disposition")
	http.Error(w.ResponseWriter, dec.PrintableLines(err.Error()), code)
}
