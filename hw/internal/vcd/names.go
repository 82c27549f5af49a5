package vcd

import (
	"regexp"
	"slices"
	"strings"
)

// What the names of signals tell, by the customs of hardware design.

// role is the job of a signal in a port.
type role int

const (
	data role = iota
	valid
	last
	ready
	keep
	strobe
	roles
)

var roleNames = [roles]string{"data", "valid", "last", "ready", "keep", "strb"}

// portSignal is how the name of a port's signal is made up.
type portSignal struct {
	prefix string
	role   role
	// standard says that the role has its t, as in tdata.
	standard bool
}

func parsePortSignal(name string) (portSignal, bool) {
	lower := strings.Map(lowerASCII, name)
	for _, pin := range []string{"_i", "_o", "_in", "_out"} {
		lower = strings.TrimSuffix(lower, pin)
	}
	for r, roleName := range roleNames {
		before, found := strings.CutSuffix(lower, roleName)
		if !found || len(before) > len(name) {
			continue
		}
		before, standard := strings.CutSuffix(before, "t")
		if standard && name[len(before)] == 't' && before != "" && isLetter(before[len(before)-1]) && name[len(before)+1] < 'a' {
			before, standard = before+"t", false // the t of outData
		}
		return portSignal{strings.TrimRight(name[:len(before)], "_."), role(r), standard}, true
	}
	return portSignal{}, false
}

func lowerASCII(c rune) rune {
	if c >= 'A' && c <= 'Z' {
		return c | 0x20
	}
	return c
}

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }

var nameWord = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+|\d+`)

// wordsOf splits m_axis_tx0 or mAxisTx0 into m, axis, tx and 0.
func wordsOf(name string) []string {
	words := nameWord.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

func hasAny(words []string, wanted ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// directionOf returns "tx", "rx" or "". Those two words outweigh the others, as in s_axis_tx, where a MAC takes what it is to send.
func directionOf(name string) string {
	words := wordsOf(name)
	for _, signs := range [][2][]string{
		{{"tx", "transmit", "egress"}, {"rx", "receive", "ingress"}},
		{{"m", "maxis", "master", "out", "output"}, {"s", "saxis", "slave", "in", "input"}},
	} {
		switch sends, receives := hasAny(words, signs[0]...), hasAny(words, signs[1]...); {
		case sends && receives:
			return ""
		case sends:
			return "tx"
		case receives:
			return "rx"
		}
	}
	return ""
}

var (
	clockName = regexp.MustCompile(`(?i)^(.*?)(?:clk|clock)(.*)$`)
	resetName = regexp.MustCompile(`(?i)^(|.*?_)(n_?)?[as]?(?:rst|reset)(_?n|_[bl]|_ni)?(?:_i|_in)?$`)
)

// mayBeClockOrReset is a quick test, for each of a design's many names.
func mayBeClockOrReset(name string) bool {
	lower := strings.ToLower(name)
	return slices.ContainsFunc([]string{"clk", "clock", "rst", "reset"}, func(word string) bool { return strings.Contains(lower, word) })
}

// parseClock returns the words that tell a clock from others.
func parseClock(name string) (owner []string, ok bool) {
	around := clockName.FindStringSubmatch(name)
	if around == nil {
		return nil, false
	}
	owner = ownerOf(around[1] + "_" + around[2])
	return owner, !hasAny(owner, "en", "enable", "ce", "locked", "sel", "rst", "reset", "rstn", "resetn")
}

// parseReset returns the words that tell a reset from others, and the level at which it holds.
func parseReset(name string) (owner []string, active byte, ok bool) {
	around := resetName.FindStringSubmatch(name)
	switch {
	case around == nil:
		return nil, 0, false
	case around[2]+around[3] != "":
		return ownerOf(around[1]), '0', true
	}
	return ownerOf(around[1]), '1', true
}

// ownerOf leaves out the words that say nothing of whose a signal is.
func ownerOf(name string) []string {
	return slices.DeleteFunc(wordsOf(name), func(word string) bool {
		return slices.Contains([]string{"a", "i", "in", "axi", "axis", "sys", "ap", "tb"}, word)
	})
}

// belongs reports whether all the words are among those of a name.
func belongs(owner []string, name string) bool {
	words := wordsOf(name)
	return !slices.ContainsFunc(owner, func(word string) bool { return !slices.Contains(words, word) })
}

// endsPath reports whether a user's name is the end of a path, in any letter case.
func endsPath(path, name string) bool {
	return strings.HasSuffix(strings.ToLower("."+path), strings.ToLower("."+name))
}

// parentOf takes and returns a scope with its dot.
func parentOf(scope string) string {
	return scope[:strings.LastIndexByte(strings.TrimSuffix(scope, "."), '.')+1]
}

var plainWord = regexp.MustCompile(`^[\w.=:/-]*$`)

// flag spells an option for a shell.
func flag(name, value string) string {
	if !plainWord.MatchString(value) {
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	}
	return "--" + name + " " + value
}
