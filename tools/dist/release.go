package main

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

const (
	mainPackage     = "./cmd/ibscript"
	versionVariable = "github.com/ibscript/ibscript/cmd/ibscript/internal/cli.release"
)

// release is what the targets have in common.
type release struct {
	work      string // a temporary folder
	linkFlags string
	version   string    // begins with v
	time      time.Time // of every file
	shared    []file
}

// newRelease builds the program for this machine, which tells its version and writes the completions.
func newRelease(work, version string) (r *release, err error) {
	r = &release{work: work, linkFlags: "-s -w"}
	if version != "" {
		r.version, err = parseVersion(version)
		if err != nil {
			return nil, err
		}
		r.linkFlags += " -X " + versionVariable + "=" + r.version
	}
	program, err := r.build(host)
	if err != nil {
		return nil, err
	}
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return nil, err
	}
	if version == "" {
		r.version, err = parseVersion(info.Main.Version)
		if err != nil {
			return nil, errors.New("this is no git checkout, so name the version: make dist VERSION=v1.2.3")
		}
	}
	r.time, err = sourceTime(os.Getenv("SOURCE_DATE_EPOCH"), info.Settings)
	if err != nil {
		return nil, err
	}
	r.shared, err = r.sharedFiles(program)
	return r, err
}

var semanticVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+(-[0-9A-Za-z][0-9A-Za-z.-]*)?(\+[0-9A-Za-z.]+)?$`)

func parseVersion(text string) (string, error) {
	version := "v" + strings.TrimPrefix(text, "v")
	if !semanticVersion.MatchString(version) {
		return "", fmt.Errorf("%q is no version such as v1.2.3 or v1.2.3-rc.1", text)
	}
	return version, nil
}

// sourceTime is the stated time, or else the commit's, so that two builds give the same bytes.
func sourceTime(epoch string, settings []debug.BuildSetting) (time.Time, error) {
	if epoch != "" {
		seconds, err := strconv.ParseInt(epoch, 10, 64)
		if err != nil {
			return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH is %q, which is no number of seconds", epoch)
		}
		return time.Unix(seconds, 0).UTC(), nil
	}
	for _, setting := range settings {
		if setting.Key == "vcs.time" {
			return time.Parse(time.RFC3339, setting.Value)
		}
	}
	return time.Now().UTC().Truncate(time.Second), nil
}

// build returns the path of the target's program.
func (r *release) build(t target) (string, error) {
	path := filepath.Join(r.work, t.String(), t.program())
	// The version and the time come from git, whatever GOFLAGS says.
	_, err := t.goTool("build", "-buildvcs=auto", "-ldflags", r.linkFlags, "-o", path, mainPackage)
	return path, err
}

// ship writes the target's archive and packages.
func (r *release) ship(t target) error {
	files, err := r.files(t)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("ibscript-%s-%s", r.version[1:], t)
	pack, extension := tarball, ".tar.gz"
	if t.os == "windows" {
		pack, extension = zipFile, ".zip"
	}
	archive, err := pack(name, files, r.time)
	if err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(outFolder, name+extension), archive, 0o644); err != nil || !t.linuxWithUSB() {
		return err
	}
	return r.writePackages(t, files)
}
