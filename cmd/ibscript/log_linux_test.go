package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ibscript/ibscript/internal/testenv"
)

// A loggedRun is a command that waits on a named pipe, having read the faulty capture from it.
// Its folder holds the pipe "in", setup.star, log.cfg, run.log and the output, seen.txt.
type loggedRun struct {
	*testing.T
	folder   string
	pid      int
	pipe     *os.File
	terminal *os.File // the pty's master, or nil
}

const (
	logFlags      = " --log-file run.log --log-categories log.cfg >seen.txt"
	loggedRecord  = "ibscript record -s setup.star -r in -w out.pcapng" + logFlags
	loggedVerify  = "ibscript verify -s setup.star in" + logFlags
	hungUp        = "the terminal hung up"
	afterTheGrace = 2500 * time.Millisecond
)

// startLogged runs a shell in a session of its own. With a terminal the line is typed into it.
func startLogged(t *testing.T, onTerminal bool, line string) *loggedRun {
	t.Parallel()
	r := &loggedRun{T: t, folder: t.TempDir()}
	r.put("log.cfg", "")
	r.put("setup.star", `
trigger("atomic_eth")
rule("t.bth", "There is a BTH").cover("bth")
on("frame.number == 16", lambda p: print("the last frame"))
`)
	check(t, syscall.Mkfifo(r.path("in"), 0o600))
	var err error
	r.pipe, err = os.OpenFile(r.path("in"), os.O_RDWR, 0)
	check(t, err)
	_, err = r.pipe.Write(read(t, faultyCapture))
	check(t, err)

	shell := exec.CommandContext(t.Context(), testenv.Program(t, "bash"), "--norc", "-c", line)
	shell.Dir, shell.SysProcAttr = r.folder, &syscall.SysProcAttr{Setsid: true, Setctty: onTerminal}
	if onTerminal {
		slave := r.openTerminal()
		defer slave.Close()
		shell.Args, shell.Stdin, shell.Stdout, shell.Stderr = shell.Args[:2], slave, slave, slave
		shell.Env = append(os.Environ(), "HISTFILE=")
		fmt.Fprintln(r.terminal, line)
	}
	check(t, shell.Start())
	t.Cleanup(func() { _, _ = r.pipe.Close(), shell.Wait() })

	r.pid, err = strconv.Atoi(regexp.MustCompile(`pid=(\d+)`).FindStringSubmatch(r.await("run.log", "started"))[1])
	check(t, err)
	// The shell's end sends SIGHUP, on which the command makes its log file again in a folder that is being removed.
	t.Cleanup(func() {
		_ = r.pipe.Close()
		r.until("the command has ended", r.ended)
	})
	r.await("seen.txt", "the last frame")
	return r
}

// ended is true of a zombie too, which has no working folder.
func (r *loggedRun) ended() bool {
	_, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", r.pid))
	return errors.Is(err, os.ErrNotExist)
}

func (r *loggedRun) openTerminal() (slave *os.File) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	check(r.T, err)
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	check(r.T, errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)))
	slave, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	check(r.T, err)
	r.terminal = os.NewFile(uintptr(fd), "pty")
	r.Cleanup(func() { _ = r.terminal.Close() })
	go func() { _, _ = io.Copy(io.Discard, r.terminal) }()
	return slave
}

func (r *loggedRun) path(name string) string { return filepath.Join(r.folder, name) }
func (r *loggedRun) put(name, text string) {
	check(r.T, os.WriteFile(r.path(name), []byte(text), 0o644))
}
func (r *loggedRun) sendHUP() { check(r.T, syscall.Kill(r.pid, syscall.SIGHUP)) }

func (r *loggedRun) until(what string, done func() bool) {
	r.Helper()
	for end := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(end) {
			r.Fatalf("gave up waiting until %s; the log:\n%s", what, read(r.T, r.path("run.log")))
		}
	}
}

// await returns a file once it holds want.
func (r *loggedRun) await(name, want string) string {
	r.Helper()
	var text []byte
	r.until(name+" holds "+want, func() bool {
		text, _ = os.ReadFile(r.path(name))
		return bytes.Contains(text, []byte(want))
	})
	return string(text)
}

// carriesOn checks that only the end of the pipe ends the command.
func (r *loggedRun) carriesOn() {
	r.Helper()
	time.Sleep(afterTheGrace)
	if log := string(read(r.T, r.path("run.log"))); strings.Contains(log, hungUp) || strings.Contains(log, "finished") {
		r.Fatalf("it stopped:\n%s", log)
	}
	check(r.T, r.pipe.Close())
	r.await("run.log", "finished")
}

func (r *loggedRun) savedEverything() {
	r.Helper()
	sameFrames(r.T, dissect(r.T, r.path("out.pcapng"), "frame"), dissect(r.T, faultyCapture, "frame"))
}

func TestPlainSIGHUPReloads(t *testing.T) {
	testenv.Long(t)
	for _, c := range []struct {
		name, line string
		onTerminal bool
	}{
		{"record on a terminal", loggedRecord, true},
		{"record as a service", loggedRecord, false},
		{"record under nohup", "nohup " + loggedRecord, true},
		{"verify", loggedVerify, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := startLogged(t, c.onTerminal, c.line)
			r.put("log.cfg", "main = 4\nusb = trace\n")
			check(t, os.Rename(r.path("run.log"), r.path("run.log.1")))
			r.sendHUP()
			r.await("run.log", `reloaded the log settings main=debug categories="usb=trace"`)

			r.put("log.cfg", "main = error\nusbb = trace\n")
			r.sendHUP()
			r.await("run.log", `kept the old log levels error="log.cfg:2: there is no log category`)
			r.carriesOn() // which is logged at info
			if strings.Contains(c.line, "record") {
				r.savedEverything()
			}
		})
	}
}

func TestLostTerminalStopsAndSaves(t *testing.T) {
	testenv.Long(t)
	closeTerminal := func(r *loggedRun) { check(r.T, r.terminal.Close()) }
	for _, c := range []struct {
		name, line string
		hangUp     func(*loggedRun)
	}{
		{"in the foreground", loggedRecord, closeTerminal},
		{"in the background", loggedRecord + " &", closeTerminal},
		{"as the session's leader", "exec " + loggedRecord, closeTerminal},
		{"verify", loggedVerify, closeTerminal},
		{"the signal comes first", loggedRecord + " & disown", func(r *loggedRun) {
			r.sendHUP()
			r.await("run.log", "reloaded")
			closeTerminal(r)
		}},
		{"under sudo", "sudo env \"PATH=$PATH\" " + loggedRecord, closeTerminal},
	} {
		t.Run(c.name, func(t *testing.T) {
			if strings.HasPrefix(c.line, "sudo") && (os.Geteuid() != 0 || exec.Command("sudo", "-n", "true").Run() != nil) {
				t.Skip("needs root, and sudo")
			}
			r := startLogged(t, true, c.line)
			c.hangUp(r)
			r.await("run.log", hungUp)
			r.await("run.log", "finished")
			if strings.Contains(c.line, "record") {
				r.savedEverything()
			}
		})
	}
}

func TestNohupOutlivesTheTerminal(t *testing.T) {
	testenv.Long(t)
	r := startLogged(t, true, "nohup "+loggedRecord)
	check(t, r.terminal.Close())
	r.await("run.log", "reloaded")
	r.carriesOn()
	r.savedEverything()
}

func TestFullLogDiskDoesNotStopARecording(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	l := startRecording(t, `trigger("atomic_eth")`, "--log-file", "/dev/full", "--log-level", "trace")
	l.write(len(l.unsent))
	check(t, l.stdin.Close())
	if _, stderr := l.wait(3); strings.Count(stderr, "cannot write the log to /dev/full: no space left on device") != 1 {
		t.Errorf("got %s", stderr)
	}
	sameFrames(t, dissect(t, l.output, "frame"), dissect(t, faultyCapture, "frame"))
}
