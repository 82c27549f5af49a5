package hw

import (
	"io"

	"github.com/ibscript/ibscript/hw/internal/capfile"
	"github.com/ibscript/ibscript/hw/internal/outfile"
)

// MaxRecordSize is the largest pcap record or pcapng block that is read or written.
const MaxRecordSize = capfile.MaxRecordSize

// Reader is the Source for a capture. Besides Next and Close it has Info, and
// Progress, which another goroutine may call.
type Reader = capfile.Reader

// Position is a place between two frames of a plain pcap, pcapng or ERF file. A Reader's Position
// method gives it, and its Open method returns a new Reader that goes on from there.
type Position = capfile.Position

// Info holds a capture's Format, Compression, Comments and Interfaces, and how
// many frames its statistics report as Dropped.
type Info = capfile.Info

// Interface is a port that a capture declares: its LinkType, Name and
// SnapLength, and the Offset of the declaration.
type Interface = capfile.Interface

// FormatError gives the Cause, the byte Offset and Advice for input that is no
// capture or cannot be read to its end. It does not name the file. For input
// that breaks off it matches io.ErrUnexpectedEOF.
type FormatError = capfile.FormatError

// ErrNoCapture matches the error for input that shows no sign of being a capture, such as text or a
// picture. A damaged capture, one in a format that is not read, and an archive do not match it.
var ErrNoCapture = capfile.ErrNoCapture

// Open opens a pcap, pcapng or ERF file or an ibdiagnet debug log, plain or compressed with gzip,
// zstd, xz, bzip2 or lz4. The path "-" is standard input.
func Open(path string) (*Reader, error) { return capfile.Open(path) }

// NewReader is Open for a stream. It yields each frame as soon as its bytes
// have arrived. Closing the Reader leaves the stream open.
func NewReader(r io.Reader) (*Reader, error) { return capfile.NewReader(r) }

// Writer writes frames as pcapng: Write each, then Flush.
type Writer = capfile.Writer

// WriterOptions give a capture its Comments and the name of the Application that wrote it.
type WriterOptions = capfile.WriterOptions

// NewWriter starts a pcapng capture. Native InfiniBand is written inside ERF
// records, which Wireshark opens.
func NewWriter(w io.Writer, opts WriterOptions) *Writer { return capfile.NewWriter(w, opts) }

// File is an io.Writer whose content appears under its name on Commit, or not
// at all on Abort. Abort after Commit does nothing, so it may be deferred.
type File = outfile.File

// CreateFile starts an output, and fails at once if it cannot be written.
// Without overwrite it never replaces a file: the error matches fs.ErrExist.
// Devices and pipes, such as /dev/null and /dev/stdout, are written in place.
func CreateFile(path string, overwrite bool) (*File, error) { return outfile.Create(path, overwrite) }

// RemoveLeftovers removes the temporary files that killed processes left while they wrote to path.
// No other process may be writing to it.
func RemoveLeftovers(path string) { outfile.RemoveLeftovers(path) }
