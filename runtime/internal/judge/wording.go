package judge

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var (
	token  = regexp.MustCompile(`[\w.:]*\w|\S`)
	figure = regexp.MustCompile(`^(0x[0-9a-fA-F]+|[0-9][0-9.]*(ns|us|ms|s)?)$`)
	units  = []string{"ns", "us", "ms", "s", "B", "KB", "MB", "GB"}
	// The number after one of these says who or what, and is the same from run to run.
	labels = []string{"status", "code", "opcode", "syndrome", "nak", "reason", "attribute", "lid", "guid", "port", "lun", "vl", "sl", "p_key"}
	// These may stand between a label and its number.
	joiners = []string{"=", ":", "is", "was"}
)

// wording is a message without the figures that differ between two captures of one fault.
func wording(message string) string {
	var words []string
	endsIn := func(tail ...string) bool { return slices.Equal(words[max(0, len(words)-len(tail)):], tail) }
	previous := ""
	for _, word := range token.FindAllString(message, -1) {
		_, notAddress := netip.ParseAddr(word)
		switch {
		case notAddress != nil && figure.MatchString(word) && !slices.Contains(labels, previous):
			if endsIn("#", ",") { // a list is one figure
				words = words[:len(words)-1]
			} else {
				words = append(words, "#")
			}
		case endsIn("#") && slices.Contains(units, word):
		default:
			words = append(words, strings.TrimSuffix(word, "s"))
		}
		if !slices.Contains(joiners, word) {
			previous = strings.ToLower(word)
		}
	}
	return strings.Join(words, " ")
}
