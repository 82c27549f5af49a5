// Command dist builds a release: an archive for each platform, Linux packages, the VS Code extension, and their checksums.
// It runs in the repository's top folder, and replaces the folder dist.
package main

import (
	"bytes"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const outFolder = "dist"

func main() {
	log.SetFlags(0)
	log.SetPrefix("dist: ")
	version := flag.String("version", "", "the release's `version`, such as v1.2.3 (default: from the git tag or commit)")
	only := flag.String("targets", "", "build only these `targets`, such as \"linux-amd64 windows-amd64\"")
	flag.Parse()
	if err := run(*version, strings.Fields(*only)); err != nil {
		log.Fatal(err)
	}
}

func run(version string, only []string) error {
	chosen, err := chooseTargets(only)
	if err != nil {
		return err
	}
	if _, err := os.Stat("cmd/ibscript"); err != nil {
		return fmt.Errorf("run this in the repository's top folder: %w", err)
	}
	work, err := os.MkdirTemp("", "ibscript-dist")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // at worst a temporary folder stays
	r, err := newRelease(work, version)
	if err != nil {
		return err
	}
	if err := os.RemoveAll(outFolder); err != nil {
		return err
	}
	if err := os.Mkdir(outFolder, 0o755); err != nil {
		return err
	}
	for _, t := range chosen {
		log.Println(r.version, t)
		if err := r.ship(t); err != nil {
			return fmt.Errorf("%s: %w", t, err)
		}
	}
	if err := r.shipExtension(); err != nil {
		return fmt.Errorf("the VS Code extension: %w", err)
	}
	return writeChecksums(outFolder)
}

// writeChecksums lists a folder's files as sha256sum does.
func writeChecksums(folder string) error {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	var sums []byte
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), entry.Name())
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o644)
}

// output runs a program with some more environment, and returns what it prints.
func output(env []string, program string, args ...string) ([]byte, error) {
	var out bytes.Buffer
	cmd := exec.Command(program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), env...), &out, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return out.Bytes(), nil
}
