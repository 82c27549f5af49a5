package text_test

import (
	"errors"
	"io"
	"testing"

	"github.com/ibscript/ibscript/report/text"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, io.ErrShortWrite }

func TestAFailedWriteIsKept(t *testing.T) {
	w := text.NewWriter(fullDisk{}, text.Options{})
	w.Trace(verify("rack.pcap", 40))
	w.Profile(nil) // which writes nothing
	if !errors.Is(w.Err(), io.ErrShortWrite) {
		t.Errorf("got %v", w.Err())
	}
}
