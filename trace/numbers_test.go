package trace

import (
	"encoding/json"
	"testing"
)

func FuzzTextsSurviveWithoutTheirNumbers(f *testing.F) {
	f.Add("ICRC is 0x009b1ae2, or 10164962 at 0.050 ms", "0x 0xg 00x0 0x0123456789abcdef012 18446744073709551615 7 7 0x7")
	f.Fuzz(func(t *testing.T, first, second string) {
		var writer, reader numberCoder
		for _, s := range []string{first, second, first} {
			text, _ := json.Marshal(s)
			from := parser(writer.append(nil, text))
			reader.next(&from)
			if got := reader.text(); string(got) != string(text) {
				t.Errorf("%s came back as %s", text, got)
			}
		}
	})
}
