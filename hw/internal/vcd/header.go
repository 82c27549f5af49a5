package vcd

import (
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/hw/internal/dump"
)

const (
	cutAdvice    = "check that the simulator had finished and that the copy is whole"
	damageAdvice = "check that the file is as the simulator wrote it"
	maxDepth     = 256
)

// Begins reports whether a word is one with which a VCD file begins.
func Begins(word string) bool {
	return slices.Contains([]string{"$date", "$version", "$comment", "$timescale", "$scope", "$var"}, word)
}

// header is what the declarations say.
type header struct {
	// tick is in femtoseconds, and 0 if the file does not say.
	tick  uint64
	codes codes
	// signals are those that may be of use, in the file's order.
	signals []*signal
	byPath  map[string]*signal
}

// readHeader keeps the signals for which wanted is true, and only the codes of the others.
func readHeader(in *words, wanted func(name string) bool) (*header, error) {
	h := &header{byPath: map[string]*signal{}}
	scopes := []string{""} // each as the start of a path
	for {
		word, err := in.next()
		command, line := string(word), in.line
		if err == nil && command[0] != '$' {
			return nil, &dump.Error{Line: line, Cause: dump.Quote(word) + " is no declaration, and comes before $enddefinitions", Advice: damageAdvice}
		}
		var args []string
		if err == nil && command != "$end" {
			args, err = in.untilEnd()
		}
		if errors.Is(err, io.EOF) {
			return nil, &dump.Error{Line: in.line, Cause: "the file is cut off before $enddefinitions", Advice: cutAdvice, Cut: true}
		}
		if err != nil {
			return nil, err
		}
		scope, ok := scopes[len(scopes)-1], true
		switch command {
		case "$enddefinitions":
			return h, nil
		case "$timescale":
			h.tick, ok = parseTimescale(strings.Join(args, ""))
		case "$scope":
			if len(scopes) > maxDepth {
				return nil, &dump.Error{Line: line, Cause: fmt.Sprintf("the scopes are deeper than the limit of %d", maxDepth), Advice: damageAdvice}
			}
			if len(args) > 1 {
				scope += strings.TrimPrefix(args[1], `\`) + "."
			}
			scopes = append(scopes, scope)
		case "$upscope":
			scopes = scopes[:max(1, len(scopes)-1)]
		case "$var":
			ok = h.declare(scope, args, wanted)
		}
		if !ok {
			return nil, &dump.Error{Line: line, Cause: fmt.Sprintf("%s has the bad arguments %s", command, dump.Quote([]byte(strings.Join(args, " ")))), Advice: forms[command]}
		}
	}
}

var forms = map[string]string{
	"$timescale": "write a number and s, ms, us, ns, ps or fs, as in $timescale 1ps $end",
	"$var":       "write $var TYPE WIDTH CODE NAME $end",
}

func parseTimescale(text string) (femtos uint64, ok bool) {
	number := strings.TrimRight(strings.ToLower(text), "fpnums")
	power := slices.Index([]string{"fs", "ps", "ns", "us", "ms", "s"}, strings.ToLower(text)[len(number):])
	count, err := strconv.ParseFloat(number, 64)
	tick := math.Round(count * math.Pow10(3*power))
	return uint64(tick), err == nil && power >= 0 && tick >= 1 && tick <= 1e18
}

// bitRange ends a name: [7], or [7:0].
var bitRange = regexp.MustCompile(`^\[(-?\d{1,9})(?::(-?\d{1,9}))?]$`)

// declare takes the arguments of $var.
func (h *header) declare(scope string, args []string, wanted func(name string) bool) (ok bool) {
	if len(args) < 4 {
		return false
	}
	width, err := strconv.Atoi(args[1])
	if err != nil || width < 0 {
		return false
	}
	code := []byte(args[2])
	if h.codes.find(code) == nil {
		h.codes.set(code, unwatched)
	}
	name, suffix := strings.TrimPrefix(strings.Join(args[3:], ""), `\`), ""
	if at := strings.LastIndexByte(name, '['); at > 0 && strings.HasSuffix(name, "]") {
		name, suffix = name[:at], name[at:]
	}
	if !wanted(name) || width == 0 || width > maxWord || slices.Contains([]string{"real", "realtime", "string", "event", "parameter"}, args[0]) {
		return true
	}
	p := part{code: args[2], width: width}
	if ends := bitRange.FindStringSubmatch(suffix); ends != nil {
		p.left, _ = strconv.Atoi(ends[1])
		right, err := strconv.Atoi(ends[2])
		p.ascending = err == nil && right > p.left
	}
	s := h.byPath[scope+name]
	if s == nil {
		s = &signal{scope: scope, name: name}
		h.byPath[scope+name] = s
		h.signals = append(h.signals, s)
	}
	s.parts = append(s.parts, p)
	return true
}
