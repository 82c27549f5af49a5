// Package testenv finds what tests need from outside the repository. When
// something is absent the test skips, or fails under CI=true.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Root returns the repository's top folder.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for {
		if _, err := os.Stat(filepath.Join(dir, "cmd", "ibscript")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			t.Fatal("no cmd/ibscript above the test's folder")
		}
		dir = parent
	}
}

// Shared returns a path under ../shared, which the repository does not hold.
// IBSCRIPT_NO_SHARED=true skips the test, even under CI=true.
func Shared(t testing.TB, elem ...string) string {
	t.Helper()
	if os.Getenv("IBSCRIPT_NO_SHARED") == "true" {
		t.Skip("needs ../shared, which IBSCRIPT_NO_SHARED leaves out")
	}
	path := filepath.Join(append([]string{Root(t), "..", "shared"}, elem...)...)
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}

// Captures returns a path under the capture collection, ../shared/captures.
func Captures(t testing.TB, elem ...string) string {
	t.Helper()
	return Shared(t, append([]string{"captures"}, elem...)...)
}

// Glob returns the collection's files that match any pattern, and fails if there is none.
func Glob(t testing.TB, patterns ...string) []string {
	t.Helper()
	var paths []string
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(Captures(t), pattern))
		if err != nil {
			t.Fatal(err)
		}
		paths = append(paths, found...)
	}
	if len(paths) == 0 {
		t.Fatalf("no capture matches %q", patterns)
	}
	return paths
}

// Program returns the path of an outside program. Under -short it skips the test, as such programs are slow to start.
func Program(t testing.TB, name string) string {
	t.Helper()
	Long(t)
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Long skips a test under -short.
func Long(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("too long for -short")
	}
}

// Sample returns all the inputs of a sweep, or under -short at most n that are evenly spread.
func Sample[T any](inputs []T, n int) []T {
	if !testing.Short() || len(inputs) <= n {
		return inputs
	}
	sample := make([]T, n)
	for i := range sample {
		sample[i] = inputs[i*len(inputs)/n]
	}
	return sample
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("needs %s, which is absent", what)
	}
	t.Skipf("needs %s, which is absent", what)
}
