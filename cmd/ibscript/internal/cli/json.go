package cli

import (
	"bytes"
	"encoding/json"
	"io"
	"unicode"
	"unicode/utf8"

	"github.com/ibscript/ibscript/internal/dec"
)

func (a *app) printJSON(report any) error { return writeJSON(a.out, report) }

func writeJSON(to io.Writer, report any) error {
	text, err := json.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	// encoding/json leaves C1 controls and direction overrides from the wire as they are.
	safe := make([]byte, 0, len(text)+1)
	for _, r := range string(text) {
		if r == '\n' || unicode.IsGraphic(r) {
			safe = utf8.AppendRune(safe, r)
		} else {
			safe = append(safe, bytes.Trim(dec.AppendJSONString(nil, string(r)), `"`)...)
		}
	}
	_, err = to.Write(append(safe, '\n'))
	return err
}
