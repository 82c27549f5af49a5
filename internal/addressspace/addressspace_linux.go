// Package addressspace keeps Starlark from taking most of what ulimit -v allows.
//
// As its package starts, Starlark reserves 4 GB of addresses to stand for small integers. It has no switch for
// that, but if the reservation fails it logs a line and allocates its integers. So under a tight limit this
// package lowers the limit further until Starlark has started.
//
// Go starts packages in the order of their paths, each once its imports have started. This one comes first as
// long as its path sorts before go.starlark.net and it imports nothing that Starlark does not.
package addressspace

import (
	"io"
	"log"
	"os"
	"syscall"
)

const (
	reservation = 4 << 30
	// roomy is a limit under which the faster integers are worth their addresses.
	roomy = 8 * reservation
)

// given is the limit that the process started with, if it has been lowered.
var given *syscall.Rlimit

func init() {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit)
	if err != nil || limit.Cur >= roomy {
		return
	}
	given = &limit
	log.SetOutput(io.Discard)
	setLimit(syscall.Rlimit{Cur: min(limit.Cur, reservation), Max: limit.Max})
}

// Restore gives the process its limit back. The program must call it first of all.
func Restore() {
	if given != nil {
		setLimit(*given)
		log.SetOutput(os.Stderr)
	}
}

func setLimit(limit syscall.Rlimit) {
	_ = syscall.Setrlimit(syscall.RLIMIT_AS, &limit) // any process may move its soft limit below the hard one
}
