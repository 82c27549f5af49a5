package module

import (
	"fmt"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/runtime/internal/starfmt"
)

// Format returns a script in the standard layout, or its syntax errors.
func Format(source dec.Source) (string, error) {
	before, err := parseSyntax(source)
	if err != nil {
		return "", err
	}
	source.Text = starfmt.Format(before.Text())
	if len(source.Text) > dec.MaxSourceBytes {
		return "", fmt.Errorf("%s: in the standard layout it would pass the limit of %d MB, so it is left as it is; split it", source.Name, dec.MaxSourceBytes>>20)
	}
	if after, err := parseSyntax(source); err != nil || starfmt.Shape(after.Tree) != starfmt.Shape(before.Tree) {
		return "", fmt.Errorf("%s: the standard layout would change what the file says, so it is left as it is", source.Name)
	}
	return source.Text, nil
}
