package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// timeSharkd returns the median time that sharkd takes to count the matches of a filter, in a trace that it has loaded.
func (b *bench) timeSharkd(spec tracegen.Spec, filter string, want func(tracegen.Facts) int) (time.Duration, error) {
	trace, facts, err := b.trace(spec)
	if err != nil {
		return 0, err
	}
	if _, err := b.find(tshark); err != nil { // sharkd comes with it
		return 0, err
	}
	path, err := b.find(sharkd)
	if err != nil {
		return 0, err
	}
	if err := b.tuneSharkd(); err != nil {
		return 0, err
	}
	cmd := exec.Command(path, "-")
	cmd.Env = append(os.Environ(), "WIRESHARK_CONFIG_DIR="+b.sharkdConfig())
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	defer func() { _ = cmd.Wait() }() // its answers are checked
	defer in.Close()

	answers := json.NewDecoder(out)
	ask := func(method string, params map[string]string) (frames int, err error) {
		var answer struct{ Result struct{ Frames int } }
		err = json.NewEncoder(in).Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
		if err == nil {
			err = answers.Decode(&answer)
		}
		return answer.Result.Frames, err
	}
	if _, err := ask("load", map[string]string{"file": trace}); err != nil {
		return 0, fmt.Errorf("sharkd: %w", err)
	}
	times := make([]time.Duration, b.runs)
	for i := range times {
		began := time.Now()
		// It remembers the matches of a filter by its text.
		got, err := ask("intervals", map[string]string{"filter": filter + strings.Repeat(" ", i)})
		times[i] = time.Since(began)
		if err != nil {
			return 0, fmt.Errorf("sharkd: %w", err)
		}
		if got != want(facts) {
			return 0, fmt.Errorf("sharkd answers %d on %d frames, but the trace holds %d", got, facts.Frames, want(facts))
		}
	}
	return median(times), nil
}

func (b *bench) sharkdConfig() string { return filepath.Join(b.scratch, "sharkd") }

// tuneSharkd writes [tsharkTuning] as the files of a profile, since sharkd lacks those flags.
func (b *bench) tuneSharkd() error {
	preferences := "nameres.mac_name: FALSE\nnameres.network_name: FALSE\nnameres.transport_name: FALSE\n" + strings.Join(peerPreferences, "\n")
	write := func(name, text string) error {
		return os.WriteFile(filepath.Join(b.sharkdConfig(), name), []byte(text+"\n"), 0o644)
	}
	return errors.Join(os.MkdirAll(b.sharkdConfig(), 0o755), write("preferences", preferences),
		write("heuristic_protos", unwantedHeuristic+",0"), write("disabled_protos", strings.Join(unwantedProtocols, "\n")))
}
