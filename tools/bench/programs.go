package main

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A program is something that the benchmark runs.
type program struct {
	name        string // also its Debian package, for all but ibscript, sharkd and editcap
	versionArg  string
	traceFlag   string // what introduces the trace; without one, it comes last
	maxExitCode int
	cores       int // that a Go program may use, however many the machine has
}

var (
	// Exit codes 1 and 3 are verdicts. An error, 2, leaves no answer to read.
	ibscript  = program{name: "ibscript", versionArg: "version", maxExitCode: 3, cores: 2}
	tcpdump   = program{name: "tcpdump", versionArg: "--version", traceFlag: "-r"}
	tshark    = program{name: "tshark", versionArg: "--version", traceFlag: "-r"}
	sharkd    = program{name: "sharkd", versionArg: "--version"}
	editcap   = program{name: "editcap", versionArg: "--version"}
	chromium  = program{name: "chromium", versionArg: "--version"}
	tcpreplay = program{name: "tcpreplay", versionArg: "--version"}
	gnuTime   = program{name: "time", versionArg: "--version"}
)

// An installation is a program as found on this machine.
type installation struct{ path, version string }

// find returns a program's path, installing it if need be.
func (b *bench) find(p program) (string, error) {
	if found, ok := b.installed[p.name]; ok {
		return found.path, nil
	}
	path, err := b.locate(p)
	if err != nil {
		return "", err
	}
	path, err = filepath.Abs(path)
	if err != nil {
		return "", err
	}
	out, err := exec.Command(path, p.versionArg).Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w", path, p.versionArg, err)
	}
	version, _, _ := strings.Cut(string(out), "\n")
	b.installed[p.name] = installation{path, cmp.Or(version, p.name)}
	return path, nil
}

func (b *bench) locate(p program) (string, error) {
	if p.name == ibscript.name {
		path, err := exec.LookPath(b.ibscript)
		if err != nil {
			return "", fmt.Errorf("%w; run `make build`", err)
		}
		return path, nil
	}
	if path, err := exec.LookPath(p.name); err == nil {
		return path, nil
	}
	if _, err := exec.LookPath("apt-get"); err != nil || os.Geteuid() != 0 {
		return "", fmt.Errorf("%[1]s is missing; install it, on Debian or Ubuntu with `sudo apt-get install %[1]s`", p.name)
	}
	fmt.Fprintln(os.Stderr, "installing", p.name)
	for _, args := range [][]string{{"update"}, {"install", "-y", "--no-install-recommends", p.name}} {
		apt := exec.Command("apt-get", args...)
		apt.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
		if out, err := apt.CombinedOutput(); err != nil {
			return "", fmt.Errorf("installing %s: %w\n%s", p.name, err, out)
		}
	}
	return exec.LookPath(p.name)
}
