package outfile

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// temporaryPrefix ties a temporary file to its target, in a name that is short however long the target's is.
func temporaryPrefix(target string) string {
	sum := sha256.Sum256([]byte(filepath.Base(target)))
	return fmt.Sprintf(".ibscript-%x-", sum[:6])
}

func temporaryName(target string) string {
	return filepath.Join(filepath.Dir(target), temporaryPrefix(target)+rand.Text()[:12]+".tmp")
}

// RemoveLeftovers removes, as far as it can, the temporary files of outputs at path whose process was killed.
func RemoveLeftovers(path string) {
	target, _, err := resolve(path)
	if err != nil {
		return
	}
	dir, prefix := filepath.Dir(target), temporaryPrefix(target)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && strings.HasSuffix(name, ".tmp") {
			_ = os.Remove(filepath.Join(dir, name))
		}
	}
}

// syncFolder makes a new name survive a power cut, on the systems that can sync a folder.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
