package trace

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"regexp"
)

// An entry of the cache is one file:
//
//	chunks    as they lay in the store
//	contents  the key, the catalog and the attachments, as JSON in one more chunk
//	trailer   the offset of the contents in 8 bytes, and the CRC-32C of all before in 4
//
// The key covers the program's build, so the format needs no version.

const offsetSize, sumSize = 8, 4

// entryName matches that of an entry, and that which package outfile gives it while it is unfinished.
var entryName = regexp.MustCompile(`^([0-9a-f]{64}\.index|\.ibscript-.*\.tmp)$`)

type contents struct {
	Key         string
	Catalog     *catalog
	Attachments map[string][]byte
}

// entry is one that is ready to be written.
type entry struct {
	chunks   *store
	contents []byte
}

func newEntry(key Key, t *Trace, attachments map[string][]byte) (entry, error) {
	text, err := json.Marshal(contents{key.name, t.catalog(), attachments})
	return entry{t.store, compressor().EncodeAll(text, nil)}, err
}

func (e entry) size() int64 { return e.chunks.len() + int64(len(e.contents)) + offsetSize + sumSize }

func (e entry) write(file io.Writer) error {
	sum := crc32.New(castagnoli)
	both := io.MultiWriter(file, sum)
	err := e.chunks.copyTo(both)
	if err != nil {
		return err
	}
	_, err = both.Write(binary.BigEndian.AppendUint64(e.contents, uint64(e.chunks.len())))
	if err != nil {
		return err
	}
	_, err = file.Write(sum.Sum(nil))
	return err
}

// readEntry checks all of the file first, so that damage shows now, when the index can still be made again.
func readEntry(file *os.File, key Key) (*Saved, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var trailer [offsetSize + sumSize]byte
	end := info.Size() - int64(len(trailer))
	_, err = file.ReadAt(trailer[:], end)
	if err != nil {
		return nil, err
	}
	sum := crc32.New(castagnoli)
	_, err = io.CopyBuffer(sum, io.NewSectionReader(file, 0, end+offsetSize), make([]byte, 256<<10))
	if err != nil {
		return nil, err
	}
	start := int64(binary.BigEndian.Uint64(trailer[:]))
	if !bytes.Equal(sum.Sum(nil), trailer[offsetSize:]) || start < 0 || start > end {
		return nil, errors.New("its checksum is wrong")
	}

	chunks := &store{file: file, size: start}
	text, err := chunks.get(extent{start, int(end - start)})
	if err != nil {
		return nil, err
	}
	var stored contents
	err = json.Unmarshal(text, &stored)
	if err != nil {
		return nil, err
	}
	if stored.Key != key.name || stored.Catalog == nil {
		return nil, errors.New("it is the index of something else")
	}
	t, err := stored.Catalog.restore(key.program, chunks)
	return &Saved{Trace: t, Attachments: stored.Attachments}, err
}
