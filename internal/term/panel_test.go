package term

import "testing"

func TestPanelFitsAndReturnsTheCursor(t *testing.T) {
	lines := []string{"\x1b[33marmed now\x1b[0m", "5 µs and more", "third"}
	for height, want := range map[int]string{
		1: "",
		3: "\n\x1b[33marmed\x1b[0m\n5 µs \x1b[A\x1b[A",
		9: "\n\x1b[33marmed\x1b[0m\n5 µs \nthird\x1b[A\x1b[A\x1b[A",
	} {
		if got, want := panel(lines, 5, height), "\r\x1b[2K\x1b[C\x1b[J\r"+noWrap+want+"\r"+wrap; got != want {
			t.Errorf("in %d rows: got %q, want %q", height, got, want)
		}
	}
}
