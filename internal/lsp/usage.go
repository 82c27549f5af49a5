package lsp

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// mostSlowdown bounds how much longer a job may take on a busy machine, or if it waits for a file.
const mostSlowdown = 10

// stopwatch times the work of a process. On Linux it stands still while the process waits for a core,
// so that a busy machine does not make a sound script seem endless.
type stopwatch struct {
	pid     int
	started time.Time
	used    time.Duration
}

func startStopwatch(pid int) stopwatch {
	used, _ := processorTime(pid)
	return stopwatch{pid, time.Now(), used}
}

func (s stopwatch) exceeds(limit time.Duration) bool {
	elapsed := time.Since(s.started)
	if elapsed <= limit {
		return false
	}
	used, known := processorTime(s.pid)
	return !known || used-s.used > limit || elapsed > mostSlowdown*limit
}

func processorTime(pid int) (used time.Duration, known bool) {
	const user, system, tick = 11, 12, 10 * time.Millisecond // the fields count from the one after the program's name
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	_, afterName, _ := strings.Cut(string(status), ") ")
	fields := strings.Fields(afterName)
	if len(fields) <= system {
		return 0, false
	}
	for _, field := range fields[user : system+1] {
		ticks, _ := strconv.Atoi(field) // the kernel writes a number
		used += time.Duration(ticks) * tick
	}
	return used, true
}

// privateMemory returns so many bytes on Linux, and elsewhere 0.
func privateMemory(pid int) int {
	var size, resident, shared int
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(pages), &size, &resident, &shared)
	return (resident - shared) * os.Getpagesize()
}
