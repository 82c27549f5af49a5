package hw_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/ibscript/ibscript/hw"
)

// Write a capture that appears whole or not at all, then read it back.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "run.pcapng")

	file, err := hw.CreateFile(path, false)
	if err != nil {
		log.Fatal(err)
	}
	defer file.Abort()
	w := hw.NewWriter(file, hw.WriterOptions{Application: "bench"})
	f := hw.Frame{Data: make([]byte, 30), Time: 1500, LinkType: hw.LinkInfiniBand, Channel: 1, Comments: []string{"trigger"}}
	if err := errors.Join(w.Write(&f), w.Flush()); err != nil {
		log.Fatal(err)
	}
	if err := file.Commit(); err != nil {
		log.Fatal(err)
	}

	r, err := hw.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	defer r.Close()
	for {
		if err := r.Next(&f); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Println(f.LinkType, f.Length, "bytes on channel", f.Channel, "at", f.Time, "ns", f.Comments)
	}
	// Output: InfiniBand 30 bytes on channel 1 at 1500 ns [trigger]
}

func ExampleNewReader() {
	_, err := hw.NewReader(strings.NewReader("These are my notes, not my capture."))
	fmt.Println(err)
	// Output: not a capture: it looks like text (at byte offset 0); give a pcap, pcapng or ERF file, plain or compressed with gzip or zstd, or the log ibdiagnet2.debug
}

func ExampleFormatError() {
	var capture bytes.Buffer
	w := hw.NewWriter(&capture, hw.WriterOptions{})
	f := hw.Frame{Data: make([]byte, 60), LinkType: hw.LinkEthernet}
	if err := errors.Join(w.Write(&f), w.Write(&f), w.Flush()); err != nil {
		log.Fatal(err)
	}
	capture.Truncate(capture.Len() - 10)

	r, err := hw.NewReader(&capture)
	for err == nil {
		err = r.Next(&f)
	}
	if damage := new(hw.FormatError); errors.As(err, &damage) {
		fmt.Println(damage.Offset, damage.Cause)
	}
	// Output: 152 the file is cut off in a pcapng block, after 82 of 92 bytes
}

func ExampleFrames() {
	source := hw.Frames([]hw.Frame{{Data: []byte{0xde, 0xad}, LinkType: hw.LinkEthernet}})
	var f hw.Frame
	for source.Next(&f) == nil {
		fmt.Printf("%v %x\n", f.LinkType, f.Data)
	}
	// Output: Ethernet dead
}
