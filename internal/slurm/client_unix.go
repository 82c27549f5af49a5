//go:build unix

package slurm

import (
	"os/exec"
	"syscall"
)

// shieldFromTerminal keeps Ctrl-C from reaching a program.
func shieldFromTerminal(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
