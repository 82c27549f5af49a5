package recorder

import "testing"

func TestADiskIsFilledUpToTheLimit(t *testing.T) {
	const gb, recording = 1 << 30, 1000
	for total, reserve := range map[int64]int64{100 * gb: gb, 20 * gb: gb, 10 * gb: gb / 2} {
		if nearlyFull(reserve+recording, total, recording) || !nearlyFull(reserve+recording-1, total, recording) {
			t.Errorf("a disk of %d bytes does not keep just %d free", total, reserve)
		}
	}
}
