//go:build unix

package logging

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// A shell that is leaving signals its jobs first, so the terminal may outlive the signal by a moment.
const (
	hangupGrace = 2 * time.Second
	hangupPoll  = 20 * time.Millisecond
)

// reloadOnHangup gives SIGHUP its two meanings. It always reloads the log. If the terminal that
// the program started on has gone too, it ends the command as SIGTERM does, unless nohup says otherwise.
// The sender would not tell them apart: a shell passes a real hangup on with a plain kill.
func reloadOnHangup(log *Log, reloadable bool) {
	nohup := signal.Ignored(syscall.SIGHUP)
	if nohup && !reloadable {
		return
	}
	if !nohup && openTerminal() == nil {
		go stopWithTerminal(hangups())
	}
	go func(signals <-chan os.Signal) {
		for range signals {
			log.Reload()
		}
	}(hangups())
}

func hangups() <-chan os.Signal {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP)
	return signals
}

func stopWithTerminal(signals <-chan os.Signal) {
	for range signals {
		for end := time.Now().Add(hangupGrace); time.Now().Before(end); time.Sleep(hangupPoll) {
			if err := openTerminal(); errors.Is(err, syscall.ENXIO) || errors.Is(err, syscall.EIO) {
				For(CLI).Warn("stopping, because the terminal hung up")
				_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // a process may always signal itself
				return
			}
		}
	}
}

// openTerminal tries the controlling terminal, which a hangup takes from every process of its session.
func openTerminal() error {
	fd, err := syscall.Open("/dev/tty", syscall.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	return syscall.Close(fd)
}
