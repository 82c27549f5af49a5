package recorder

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/runtime"
)

const stateFormat = 1

var errLaterFormat = errors.New("a later release of ibscript wrote it")

// stateFile is the outside of a state. Its format comes first, and means the same in every release.
type stateFile struct {
	Format int `json:"format"`
	// Checksum is the SHA-256 of the bytes of Content.
	Checksum string          `json:"checksum"`
	Content  json.RawMessage `json:"content"`
}

// keptState is all that a recorder leaves for the next.
type keptState struct {
	// Decoders and Flags are hashes of what the setup was compiled against.
	Decoders string               `json:"decoders"`
	Flags    string               `json:"flags"`
	Run      *runtime.RecordState `json:"run"`
	// Files are the recordings that limits count and may delete, oldest first.
	Files []ownFile `json:"files"`
	// Saving is a recording that is written, and about to get its name.
	Saving *savingFile `json:"saving,omitempty"`
}

type savingFile struct {
	ownFile
	Counts bool `json:"counts"`
}

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

func readState(path string) (*keptState, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var file stateFile
	var kept keptState
	// A field of an unknown type leaves the others read.
	switch err := json.Unmarshal(data, &file); {
	case file.Format > stateFormat:
		return nil, fmt.Errorf("%w, in format %d", errLaterFormat, file.Format)
	case err != nil || file.Format != stateFormat:
		return nil, errors.New("it is damaged, or no state of ibscript")
	case file.Checksum != checksum(file.Content):
		return nil, errors.New("it is damaged: its checksum is wrong")
	case json.Unmarshal(file.Content, &kept) != nil || kept.Run == nil:
		return nil, errors.New("it is damaged: its content cannot be read")
	}
	return &kept, nil
}

func (k *keptState) write(path string) error {
	content, err := json.Marshal(k)
	if err != nil {
		return err
	}
	file, err := hw.CreateFile(path, true)
	if err != nil {
		return err
	}
	defer file.Abort()
	// Commit reports a write that failed.
	fmt.Fprintf(file, `{"format": %d, "checksum": %q, "content": `, stateFormat, checksum(content))
	_, _ = file.Write(append(content, "}\n"...))
	return file.Commit()
}
