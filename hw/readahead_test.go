package hw_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
)

func openSaved(t testing.TB, content []byte) (r *hw.Reader, path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "capture")
	check(t, os.WriteFile(path, content, 0o600))
	r, err := hw.Open(path)
	if err != nil {
		return nil, path
	}
	t.Cleanup(func() { _ = r.Close() })
	return r, path
}

func drainAhead(ahead *hw.Ahead) (frames []hw.Frame, err error) {
	defer ahead.Stop()
	for {
		batch, err := ahead.Next()
		if errors.Is(err, io.EOF) {
			return frames, nil
		}
		if err != nil {
			return frames, err
		}
		for ; batch.Taken < len(batch.Records); batch.Taken++ {
			var f hw.Frame
			batch.Frame(&batch.Records[batch.Taken], &f)
			frames = append(frames, f.Clone())
		}
	}
}

// longCapture has frames of all sizes, some longer than a chunk, and some empty.
func longCapture(t testing.TB) (pcap, pcapng []byte) {
	le := binary.LittleEndian
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	for _, word := range []uint32{0xa1b2c3d4, 4<<16 | 2, 0, 0, hw.MaxRecordSize, 1} {
		pcap = le.AppendUint32(pcap, word)
	}
	var frames []hw.Frame
	for i := range 3000 {
		data := make([]byte, 1+random.IntN(1<<random.IntN(12)))
		if i%1000 == 900 {
			data = make([]byte, 300_000)
		}
		_, _ = source.Read(data)
		pcap = le.AppendUint32(le.AppendUint32(le.AppendUint64(pcap, 1), uint32(len(data))), uint32(len(data)))
		pcap, frames = append(pcap, data...), append(frames, hw.Frame{Data: data, LinkType: hw.LinkEthernet, Channel: i / 1000})
		if i%7 == 0 {
			pcap = append(pcap, make([]byte, 16)...)
		}
	}
	return pcap, write(t, frames)
}

func TestReadingAheadChangesNothing(t *testing.T) {
	pcap, pcapng := longCapture(t)
	pcap = pcap[:len(pcap):len(pcap)]
	for name, content := range map[string][]byte{
		"pcap": pcap, "pcapng": pcapng, "gzip": compress(t, "gzip", pcap), "cut pcap": pcap[:len(pcap)-1], "cut pcapng": pcapng[:len(pcapng)*2/3],
		"zeros": append(pcap, make([]byte, 64)...), "erf": bytes.Repeat(erfRecord(1, 21, 4, 0, 30, payload(32)), 9000),
	} {
		want, wantInfo, wantErr := readFrom(t, bytes.NewReader(content))
		for _, options := range []hw.AheadOptions{{Cores: 1, ChunkSize: 4099}, {Cores: 2, ChunkSize: 61}, {Cores: 5, ChunkSize: 40_000}} {
			t.Run(fmt.Sprint(name, " on ", options.Cores), func(t *testing.T) {
				r, _ := openSaved(t, content)
				got, err := drainAhead(r.ReadAhead(options))
				sameFrames(t, got, want)
				if fmt.Sprint(err) != fmt.Sprint(wantErr) || !reflect.DeepEqual(r.Info(), wantInfo) {
					t.Errorf("got %v and %+v, want %v and %+v", err, r.Info(), wantErr, wantInfo)
				}
			})
		}
	}
}

func TestAfterReadingAheadNextAndPositionGoOnFromWhatWasTaken(t *testing.T) {
	_, content := longCapture(t)
	want := mustRead(t, content)
	r, _ := openSaved(t, content)
	ahead := r.ReadAhead(hw.AheadOptions{Cores: 3, ChunkSize: 10_000})
	taken := 0
	for range 5 {
		batch, err := ahead.Next()
		check(t, err)
		batch.Taken = len(batch.Records)
		if taken > 0 && batch.Taken > 2 {
			batch.Taken = 2
			taken += 2
			break
		}
		taken += batch.Taken
	}
	ahead.Stop()
	position, _ := r.Position()
	resumed, err := position.Open()
	check(t, err)
	defer resumed.Close()
	for _, reader := range []*hw.Reader{r, resumed} {
		rest, err := drain(t, reader)
		check(t, err)
		sameFrames(t, rest, want[taken:])
	}
}

func TestAFileThatShrinksWhileReadingAheadOrNotIsIncomplete(t *testing.T) {
	record := erfRecord(1, 21, 4, 0, 30, payload(32))
	for _, cores := range []int{0, 1, 2} {
		r, path := openSaved(t, bytes.Repeat(record, 20_000))
		check(t, os.Truncate(path, int64(10_000*len(record))))
		var err error
		if cores == 0 {
			_, err = drain(t, r)
		} else {
			_, err = drainAhead(r.ReadAhead(hw.AheadOptions{Cores: cores, ChunkSize: 4096}))
		}
		if !errors.Is(err, io.ErrUnexpectedEOF) || !strings.Contains(err.Error(), "shrank") {
			t.Errorf("on %d cores: got %v", cores, err)
		}
	}
}

func TestCloseEndsReadingAhead(t *testing.T) {
	content, _ := longCapture(t)
	for _, content := range [][]byte{content, compress(t, "gzip", content)} {
		r, _ := openSaved(t, content)
		ahead := r.ReadAhead(hw.AheadOptions{Cores: 2, ChunkSize: 4096})
		check(t, r.Close())
		if _, err := drainAhead(ahead); err == nil {
			t.Error("a file that was closed half way ends as if it were whole")
		}
	}
}
