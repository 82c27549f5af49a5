package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// A viewer is a running ibscript view.
type viewer struct {
	cmd     *exec.Cmd
	address *url.URL
}

// startViewer gives it a cache and a state folder within home.
func (b *bench) startViewer(trace, home string) (*viewer, error) {
	path, err := b.find(ibscript)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, "view", "--no-open", trace)
	cmd.Dir, cmd.Stderr = b.scratch, os.Stderr
	cmd.Env = append(os.Environ(), "HOME="+home, "XDG_CACHE_HOME="+home, "XDG_STATE_HOME="+home, fmt.Sprint("GOMAXPROCS=", min(ibscript.cores, runtime.NumCPU())))
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	v := &viewer{cmd: cmd}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err == nil {
		v.address, err = url.Parse(strings.TrimSpace(line))
	}
	if err != nil {
		v.stop()
		return nil, fmt.Errorf("ibscript view gave no address: %w", err)
	}
	return v, nil
}

func (v *viewer) stop() {
	if v.cmd.Process.Signal(os.Interrupt) != nil {
		_ = v.cmd.Process.Kill() // it may have ended
	}
	_ = v.cmd.Wait() // its answers have been checked
}

func askViewer[Answer any](v *viewer, name string, params url.Values) (answer Answer, err error) {
	params.Set("token", v.address.Query().Get("token"))
	address := v.address.JoinPath("api", name)
	address.RawQuery = params.Encode()
	response, err := http.Get(address.String())
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("the viewer answers %s: %.500s", response.Status, body)
	}
	return answer, errors.Join(err, json.Unmarshal(body, &answer))
}

// awaitIndex returns when the viewer has judged all of so many frames.
func (v *viewer) awaitIndex(frames int) error {
	type status struct {
		Version, Problem, Warning string
		Frames                    int
		Done                      bool
	}
	var now status
	var err error
	for err == nil && !now.Done {
		now, err = askViewer[status](v, "status", url.Values{"after": {now.Version}})
	}
	if err == nil && (now.Frames != frames || now.Problem+now.Warning != "") {
		err = fmt.Errorf("the viewer has %d frames of %d. %s%s", now.Frames, frames, now.Problem, now.Warning)
	}
	return err
}

// awaitCache returns the size of the index that a viewer keeps in its home.
func awaitCache(home string) (size int, err error) {
	for began := time.Now(); time.Since(began) < time.Minute; time.Sleep(50 * time.Millisecond) {
		err = filepath.WalkDir(home, func(path string, file os.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".index" {
				return err
			}
			info, err := file.Info()
			if err == nil {
				size = int(info.Size())
			}
			return err
		})
		if size > 0 {
			return size, nil
		}
	}
	return 0, errors.Join(errors.New("the viewer cached no index"), err)
}

// filterFigures are the times until a filter's first rows and its last.
type filterFigures struct {
	first, whole time.Duration
	matches      int
}

// timeFilter asks for the rows of a filter as the page does, and then only for their count until that is final.
func (v *viewer) timeFilter(filter string) (f filterFigures, err error) {
	type rows struct {
		Total int
		Done  bool
		Rows  []struct{ Frame int }
	}
	began, count := time.Now(), "50"
	for {
		answer, err := askViewer[rows](v, "rows", url.Values{"filter": {filter}, "count": {count}})
		if err != nil {
			return f, err
		}
		f.whole, f.matches = time.Since(began), answer.Total
		if len(answer.Rows) > 0 {
			f.first, count = f.whole, "0"
		}
		if answer.Done {
			return f, nil
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// peakResident returns that of a process so far, or 0 if the system does not tell.
func peakResident(pid string) int {
	status, _ := os.ReadFile(filepath.Join("/proc", pid, "status"))
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	number, _, _ := strings.Cut(rest, "kB")
	kilobytes, _ := strconv.Atoi(strings.TrimSpace(number))
	return kilobytes << 10
}
