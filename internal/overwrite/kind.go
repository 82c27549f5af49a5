package overwrite

import (
	"io"
	"os"
	"regexp"

	"github.com/ibscript/ibscript/internal/textfile"
)

// Kind says which existing files an output may take the place of.
type Kind struct {
	name     string
	replaces bool
	begins   *regexp.Regexp // if set, the start of such a file must match
}

// A report or a log needs no --force, so that a job can run every night. Its kind keeps a slip
// such as "--junit *.pcap" from destroying a capture.
var (
	HTML = Kind{"HTML", true, regexp.MustCompile(`(?i)^\s*(<!doctype html|<html|$)`)}
	XML  = Kind{"XML", true, regexp.MustCompile(`^\s*(<|$)`)}
	Text = Kind{"text", true, regexp.MustCompile(`^[^\x00]*$`)}
)

// Data is the kind of captures and raw bytes, which replace a file only by force.
func Data(force bool) Kind { return Kind{replaces: force} }

// Accepts is false if the path holds a file of another kind, or one that cannot be told.
func (k Kind) Accepts(path string) bool {
	existing, err := os.Stat(path)
	if k.begins == nil || err != nil || !existing.Mode().IsRegular() || existing.Size() == 0 || IsDescriptor(path) {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	const sample = 512
	head, err := io.ReadAll(io.LimitReader(textfile.NewReader(file), sample))
	return err == nil && k.begins.Match(head)
}
