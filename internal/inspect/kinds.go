package inspect

import (
	"slices"
	"strings"
)

// Kind says how the engine reads a string.
type Kind int

// The kinds of string.
const (
	Plain Kind = iota
	Condition
	Expression
	Template
)

// KindOf says how a built-in reads the strings of an argument, which has a keyword or else a position from 0.
// The name of a method starts with a dot. It serves where the call cannot be run: a run needs no such list.
func KindOf(callee, keyword string, position int) Kind {
	parameters := strings.Fields(parametersOf(callee))
	if slices.Contains(parameters, "...") && keyword == "" {
		return Condition
	}
	if keyword == "" && position < len(parameters) {
		keyword = parameters[position]
	}
	switch {
	case callee == "let":
		return Expression
	case !slices.Contains(parameters, keyword):
		return Plain
	}
	switch keyword {
	case "cond", "when", "after", "then", "unless", "restart", "doubt", "error_if":
		return Condition
	case "expr", "per", "key", "values", "within", "related", "once_per", "at":
		return Expression
	case "msg", "subject", "context":
		return Template
	}
	return Plain
}

// parametersOf lists a built-in's parameters as far as the last that is compiled. "_" is one that is not, and "..." any number of conditions.
func parametersOf(callee string) string {
	switch callee {
	case "on", "filter_in", "filter_out", "trigger", ".judges", ".matches":
		return "cond"
	case "output":
		return "_ cond"
	case "counter":
		return "cond _ per within restart"
	case "step":
		return "cond per within unless"
	case "sequence":
		return "... per restart"
	case "any_of", "all_of":
		return "..."
	case "changed":
		return "values key when"
	case "rule":
		return "_ _ _ _ _ _ _ subject context"
	case ".never", ".always":
		return "cond when msg related doubt once_per at error_if subject context"
	case ".expect":
		return "after then per within unless msg subject context"
	case ".cover":
		return "cond _ msg"
	case ".check":
		return "_ msg _ _ _ subject"
	case ".report":
		return "msg _ _ _ subject"
	}
	return ""
}
