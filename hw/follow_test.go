package hw_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func TestFollowIsIdleInSilenceAndKeepsEveryFrame(t *testing.T) {
	const count = 5000 // several backlogs
	content := func(n int) []byte { return bytes.Repeat([]byte{byte(n)}, n%1500) }
	from, to := io.Pipe()
	resume := make(chan struct{})
	go func() {
		writer := hw.NewWriter(to, hw.WriterOptions{})
		for n := range count {
			_ = writer.Write(&hw.Frame{LinkType: hw.LinkEthernet, Data: content(n), Time: int64(n)}) // Flush repeats an error
		}
		err := writer.Flush()
		<-resume
		to.CloseWithError(err)
	}()
	reader, err := hw.NewReader(from)
	if err != nil {
		t.Fatal(err)
	}
	source := hw.Follow(reader)
	defer source.Close()
	var f hw.Frame
	for n := 0; n < count; {
		switch err := source.Next(&f); {
		case errors.Is(err, hw.ErrIdle):
		case err != nil || f.Time != int64(n) || !bytes.Equal(f.Data, content(n)) || cap(f.Data)-len(f.Data) < hw.Slack:
			t.Fatalf("frame %d: %v, %+v", n, err, f)
		default:
			n++
		}
	}
	if err := source.Next(&f); !errors.Is(err, hw.ErrIdle) || f.Time != 0 {
		t.Fatalf("silence gave %v at %d", err, f.Time)
	}
	close(resume)
	for err = hw.ErrIdle; errors.Is(err, hw.ErrIdle); {
		err = source.Next(&f)
	}
	if !errors.Is(err, io.EOF) {
		t.Fatalf("the end is %v", err)
	}
}
