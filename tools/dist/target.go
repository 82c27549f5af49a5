package main

import (
	"fmt"
	"runtime"
	"slices"
)

// target is one build of the program.
type target struct {
	os, arch string
	static   bool // leaves out USB, and with it the need for a C library
}

var (
	host    = target{os: runtime.GOOS, arch: runtime.GOARCH}
	targets = []target{
		{"linux", "amd64", false}, {"linux", "arm64", false},
		{"linux", "amd64", true}, {"linux", "arm64", true},
		{"darwin", "amd64", false}, {"darwin", "arm64", false},
		{"windows", "amd64", false},
	}
)

// chooseTargets returns the named targets, or all if none is named.
func chooseTargets(names []string) ([]target, error) {
	if len(names) == 0 {
		return targets, nil
	}
	var chosen []target
	for _, name := range names {
		at := slices.IndexFunc(targets, func(t target) bool { return t.String() == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no target %q; choose from %v", name, targets)
		}
		chosen = append(chosen, targets[at])
	}
	return chosen, nil
}

func (t target) String() string {
	if t.static {
		return t.os + "-" + t.arch + "-static"
	}
	return t.os + "-" + t.arch
}

func (t target) program() string {
	if t.os == "windows" {
		return "ibscript.exe"
	}
	return "ibscript"
}

func (t target) linuxWithUSB() bool { return t.os == "linux" && !t.static }

// goTool runs a verb of the go command for the target.
func (t target) goTool(verb string, args ...string) ([]byte, error) {
	line := []string{verb, "-trimpath"}
	if t.static {
		line = append(line, "-tags=nousb")
	}
	return output([]string{"CGO_ENABLED=0", "GOOS=" + t.os, "GOARCH=" + t.arch}, "go", append(line, args...)...)
}
