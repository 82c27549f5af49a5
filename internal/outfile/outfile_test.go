//go:build linux

package outfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, path string, overwrite bool) *File {
	t.Helper()
	f, err := Create(path, overwrite)
	check(t, err)
	_, err = f.Write([]byte("new"))
	check(t, err)
	return f
}

// holds compares a folder with a list such as "a=old b=new".
func holds(t *testing.T, dir, want string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	check(t, err)
	var got []string
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		check(t, err)
		got = append(got, entry.Name()+"="+string(content))
	}
	if strings.Join(got, " ") != want {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func TestAppearsOnCommitOnly(t *testing.T) {
	t.Chdir(t.TempDir())
	start(t, "out", false).Abort()
	holds(t, ".", "")
	f := start(t, "out", false)
	if _, err := os.Stat("out"); err == nil {
		t.Error("the file is there before Commit")
	}
	check(t, f.Commit())
	f.Abort()
	holds(t, ".", "out=new")
}

func TestNeverClobbers(t *testing.T) {
	t.Chdir(t.TempDir())
	f := start(t, "out", false)
	check(t, os.WriteFile("out", []byte("old"), 0o600))
	_, early := Create("out", false)
	if late := f.Commit(); !errors.Is(early, fs.ErrExist) || !errors.Is(late, fs.ErrExist) {
		t.Errorf("Create: %v; Commit: %v", early, late)
	}
	holds(t, ".", "out=old")
}

func TestOverwriteKeepsLinkAndMode(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("out", []byte("old"), 0o600))
	check(t, os.Symlink("out", "link"))
	start(t, "link", true).Abort()
	holds(t, ".", "link=old out=old")
	check(t, start(t, "link", true).Commit())
	holds(t, ".", "link=new out=new")
	if stat, err := os.Stat("out"); err != nil || stat.Mode() != 0o600 {
		t.Errorf("%v, %v", stat, err)
	}
}

func TestFailedWriteFailsCommit(t *testing.T) {
	t.Chdir(t.TempDir())
	f := start(t, "out", false)
	check(t, f.file.Close())
	if _, err := f.Write([]byte("more")); err == nil || f.Commit() == nil {
		t.Error("the failure was lost")
	}
	holds(t, ".", "")
}

func TestBadDestinationFailsAtOnce(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, dir + "/absent/out", dir + "/absent/", ""} {
		if _, err := Create(path, true); err == nil || !strings.HasPrefix(err.Error(), "create "+path+": ") {
			t.Errorf("%q: %v", path, err)
		}
	}
	holds(t, dir, "")
}

func TestSpecialFilesAreWrittenInPlace(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, syscall.Mkfifo("fifo", 0o600))
	for _, name := range []string{"fifo", "redirected"} {
		held, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
		check(t, err)
		defer held.Close()
		if name == "redirected" {
			name = fmt.Sprint("/dev/fd/", held.Fd())
		}
		check(t, start(t, name, false).Commit())
		got := make([]byte, 3)
		if _, err := held.Read(got); err != nil || string(got) != "new" {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}
