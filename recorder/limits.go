package recorder

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/internal/term"
	"github.com/ibscript/ibscript/runtime"
)

const (
	// maxRemembered bounds the list of recordings while no limit needs it.
	maxRemembered = 10_000
	// A run leaves a twentieth of the disk free, or maxReserve if that is less.
	maxReserve  = 1 << 30
	limitAdvice = "raise it, move recordings away, or add --rotate"
)

// ownFile is a recording that this run, or one that it resumes, has saved.
type ownFile struct {
	Path     string `json:"path"`
	Size     int64  `json:"size"`
	Modified int64  `json:"modified"`
	// Spare marks a buffer that was saved at a stop, with no trigger in it.
	Spare bool `json:"spare,omitempty"`
}

func newOwnFile(name string, info fs.FileInfo, spare bool) ownFile {
	if absolute, err := filepath.Abs(name); err == nil {
		name = absolute
	}
	return ownFile{name, info.Size(), info.ModTime().UnixNano(), spare}
}

// intact reports whether the file is as it was saved. One that was changed or replaced is somebody else's.
func (f ownFile) intact() bool {
	info, err := os.Stat(f.Path)
	return err == nil && newOwnFile(f.Path, info, f.Spare) == f
}

// Limits bound the recordings of a run, together with those of the runs that it resumes. Zero is no limit.
type Limits struct {
	MaxFiles int
	MaxDisk  Size
	// Rotate deletes the oldest recordings at a limit. Without it the run ends there.
	Rotate bool
}

func (l Limits) limited() bool { return l.MaxFiles > 0 || l.MaxDisk > 0 }

// ownFiles keeps the recordings within the limits.
type ownFiles struct {
	Limits
	list    []ownFile // oldest first
	rotated int
}

// checkStart refuses a run whose first recording could not be kept.
func (o *ownFiles) checkStart(setup runtime.Setup) error {
	if o.MaxDisk > 0 && setup.Before < 0 && setup.After < 0 && setup.Buffer >= int64(o.MaxDisk) {
		return fmt.Errorf("a full buffer of %s does not fit in --max-disk %s; raise the limit, or make the buffer smaller", Size(setup.Buffer), o.MaxDisk)
	}
	if limit := o.reached(); limit != "" {
		return errors.New(limit)
	}
	return nil
}

// exceeded names the limit that a further file of a size would break, if any.
func (o *ownFiles) exceeded(size int64) string {
	for _, file := range o.list {
		size += file.Size
	}
	switch {
	case o.MaxFiles > 0 && len(o.list) >= o.MaxFiles:
		return fmt.Sprintf("--max-files %d", o.MaxFiles)
	case o.MaxDisk > 0 && size > int64(o.MaxDisk):
		return fmt.Sprintf("--max-disk %s", o.MaxDisk)
	}
	return ""
}

// blocking is exceeded, after forgetting the files that have gone.
func (o *ownFiles) blocking(size int64) string {
	if o.exceeded(size) != "" {
		o.list = slices.DeleteFunc(o.list, func(f ownFile) bool { return !f.intact() })
	}
	return o.exceeded(size)
}

// reached says why to stop, if there is no room for another recording like the last.
func (o *ownFiles) reached() string {
	if o.Rotate || len(o.list) == 0 {
		return ""
	}
	if limit := o.blocking(o.list[len(o.list)-1].Size); limit != "" && len(o.list) > 0 {
		return fmt.Sprintf("%s leaves no room after %s; %s", limit, term.Count(len(o.list), "recording"), limitAdvice)
	}
	return ""
}

// byteCounter is a writer that only measures.
type byteCounter int64

func (c *byteCounter) Write(p []byte) (int, error) {
	*c += byteCounter(len(p))
	return len(p), nil
}

var errOnlySpare = errors.New("the buffer is not saved: nothing triggered, and a recording with a trigger would have to go for it")

func isSpare(f ownFile) bool { return f.Spare }

// makeRoom deletes what must go before a recording is written, or says why it cannot be. Spare
// files go first, and nothing else goes for one, or a few restarts would wipe out all that was caught.
func (o *ownFiles) makeRoom(recording *runtime.Recording, spare bool) error {
	var size byteCounter
	if o.MaxDisk > 0 {
		if err := recording.Write(&size); err != nil {
			return err
		}
	}
	if Size(size) > o.MaxDisk {
		return fmt.Errorf("a recording of %s is not saved: it is larger than --max-disk %s; raise the limit, or record less", Size(size), o.MaxDisk)
	}
	if limit := o.blocking(int64(size)); limit != "" && !o.Rotate {
		return fmt.Errorf("a recording of %s is not saved: %s leaves no room for it; %s", Size(size), limit, limitAdvice)
	}
	if spare {
		rest := *o
		rest.list = slices.DeleteFunc(slices.Clone(o.list), isSpare)
		if rest.exceeded(int64(size)) != "" {
			return errOnlySpare
		}
	}
	for o.exceeded(int64(size)) != "" {
		oldest := max(0, slices.IndexFunc(o.list, isSpare))
		if err := os.Remove(o.list[oldest].Path); err != nil {
			return fmt.Errorf("a recording is not saved, because the oldest cannot be deleted: %w", err)
		}
		o.rotated++
		logging.For(logging.Record).Info("rotated", "deleted", o.list[oldest].Path)
		o.list = slices.Delete(o.list, oldest, oldest+1)
	}
	return nil
}

func (o *ownFiles) add(file ownFile) {
	o.list = append(o.list, file)
	if !o.limited() && len(o.list) > maxRemembered {
		o.list = o.list[1:]
	}
}

// report takes the files that rotation deleted off a result's list.
func (o *ownFiles) report(result *runtime.RecordResult) {
	result.Rotated = o.rotated
	if o.rotated == 0 {
		return
	}
	result.Files = result.Files[:0]
	for i, info := range result.Recordings {
		if _, err := os.Stat(info.File); err == nil {
			result.Files = append(result.Files, info.File)
		} else {
			result.Recordings[i].Deleted = true
		}
	}
}

// nearlyFull reports whether another file of a size would eat into what a run leaves free.
func nearlyFull(free, total, size int64) bool {
	return total > 0 && free-size < min(total/20, maxReserve)
}

// Size is a number of bytes.
type Size int64

var sizeUnits = []string{"KB", "MB", "GB", "TB"}

// String gives the size in the unit that suits it, such as "1.5GB".
func (d Size) String() string {
	if d == 0 {
		return "0"
	}
	value, unit := float64(d)/1024, 0
	for ; value >= 1024 && unit < len(sizeUnits)-1; unit++ {
		value /= 1024
	}
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) + sizeUnits[unit]
}

// ParseSize reads a size with its unit, from KB to TB, such as "20GB".
func ParseSize(size string) (Size, error) {
	for i, unit := range sizeUnits {
		digits, found := strings.CutSuffix(strings.ToUpper(size), unit)
		value, err := strconv.ParseFloat(digits, 64)
		value = math.Ldexp(value, 10*(i+1))
		if found && err == nil && value >= 1 && value < 1<<62 {
			return Size(value), nil
		}
	}
	return 0, errors.New("give a size with its unit, such as 500MB or 20GB")
}
