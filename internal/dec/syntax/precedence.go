package syntax

const (
	notPrecedence   = 3
	unaryPrecedence = 12
)

var precedence = map[string]int{
	"||": 1, "&&": 2,
	"==": 4, "!=": 4, "<": 4, "<=": 4, ">": 4, ">=": 4, "in": 4, "not in": 4, "contains": 4, "matches": 4,
	"..": 5, "|": 6, "^": 7, "&": 8, "<<": 9, ">>": 9, "+": 10, "-": 10, "*": 11, "/": 11, "%": 11,
}

var spelledOut = map[string]string{
	"and": "&&", "or": "||", "not": "!", "eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=",
}

func canonical(op string) string {
	if symbol, ok := spelledOut[op]; ok {
		return symbol
	}
	return op
}
