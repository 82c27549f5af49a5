package trace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ibscript/ibscript/internal/outfile"
)

// DefaultCacheLimit is how many bytes a [Cache] holds unless it is told otherwise.
const DefaultCacheLimit = 4 << 30

const (
	entrySuffix = ".index"
	// An entry is removed when it has not been used for keepUnused, and what a crash has left unfinished after keepUnfinished.
	keepUnused, keepUnfinished = 30 * 24 * time.Hour, 24 * time.Hour
)

// ErrNotCached matches the error for an index that a cache does not have, or cannot use.
var ErrNotCached = errors.New("not in the cache")

// Cache keeps indexes on disk from one process to the next, in a folder that only the user can read.
// Any number of processes may share it. Those that were used longest ago make room for a new one.
type Cache struct {
	dir   string
	limit int64
}

// OpenCache makes the folder if need be, and makes it private. An empty dir means ibscript/index in
// [os.UserCacheDir], and a limit of 0 means [DefaultCacheLimit].
func OpenCache(dir string, limit int64) (*Cache, error) {
	if dir == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("cannot keep indexes: %w", err)
		}
		dir = filepath.Join(base, "ibscript", "index")
	}
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.Chmod(dir, 0o700) // this fails for another user's folder
	}
	if err != nil {
		return nil, fmt.Errorf("cannot keep indexes: %w", err)
	}
	return &Cache{dir: dir, limit: cmp.Or(limit, DefaultCacheLimit)}, nil
}

func (c *Cache) pathOf(key Key) string { return filepath.Join(c.dir, key.name+entrySuffix) }

// Saved is an index from a cache. It stays readable if the cache drops it, and must be closed.
type Saved struct {
	Trace *Trace
	// Attachments are those that it was saved with.
	Attachments map[string][]byte
}

// Close ends the use of the trace.
func (s *Saved) Close() { s.Trace.store.close() }

// Load returns the index that was saved under a key. Any error matches [ErrNotCached]. An entry that is damaged is removed.
func (c *Cache) Load(key Key) (*Saved, error) {
	path := c.pathOf(key)
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("the index is %w: %w", ErrNotCached, err)
	}
	drop := func() { _ = os.Remove(path) } // another process may have done it
	saved, err := readEntry(file, key)
	if err != nil {
		_ = file.Close() // nothing was written
		drop()
		return nil, fmt.Errorf("the index is %w: %s is damaged: %w", ErrNotCached, path, err)
	}
	saved.Trace.onChanged = drop
	_ = os.Chtimes(path, time.Time{}, time.Now()) // at worst it is dropped sooner
	return saved, nil
}

// Save keeps the index of a run that has ended, with attachments such as its result. The entry appears whole or not at all.
// The index must have been made with [Options.Browse], by the key's script, and the run must not have been interrupted.
func (c *Cache) Save(key Key, t *Trace, attachments map[string][]byte) error {
	err := c.save(key, t, attachments)
	if err != nil {
		return fmt.Errorf("the index was not kept for next time: %w", err)
	}
	return nil
}

func (c *Cache) save(key Key, t *Trace, attachments map[string][]byte) error {
	switch {
	case !t.browsable || t.program != key.program:
		return errors.New("it was not made for browsing, or by another script than the key's")
	case t.growing || !t.summary.Complete && t.summary.Offset == nil:
		return errors.New("its run did not come to the end of the capture")
	}
	now, err := identity(key.paths...)
	if err != nil {
		return err
	}
	if now != key.capture {
		return ErrChanged
	}
	e, err := newEntry(key, t, attachments)
	if err != nil {
		return err
	}
	if e.size() > c.limit {
		return fmt.Errorf("it takes %d MB, above the cache's limit of %d MB", e.size()>>20, c.limit>>20)
	}
	c.trim(c.limit - e.size())
	file, err := outfile.Create(c.pathOf(key), true)
	if err != nil {
		return err
	}
	defer file.Abort()
	err = e.write(file)
	if err == nil {
		err = file.Commit()
	}
	if err != nil {
		return err
	}
	_ = os.Chmod(c.pathOf(key), 0o600) // the folder is private already
	c.trim(c.limit)                    // others may have saved meanwhile
	return nil
}

// trim keeps the entries that were used last, up to a size. It touches only files that a cache has made, and
// ignores errors, since other processes trim too.
func (c *Cache) trim(room int64) {
	listed, _ := os.ReadDir(c.dir)
	var entries []fs.FileInfo
	for _, file := range listed {
		info, err := file.Info()
		switch {
		case err != nil || !entryName.MatchString(file.Name()):
		case strings.HasSuffix(file.Name(), entrySuffix):
			entries = append(entries, info)
		case time.Since(info.ModTime()) > keepUnfinished:
			_ = os.Remove(filepath.Join(c.dir, file.Name()))
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range entries {
		room -= info.Size()
		if room < 0 || time.Since(info.ModTime()) > keepUnused {
			_ = os.Remove(filepath.Join(c.dir, info.Name()))
		}
	}
}
