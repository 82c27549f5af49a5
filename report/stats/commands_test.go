package stats

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The facts come from the kernel's tracepoints.
func TestCommandsAreThoseOfTheFacts(t *testing.T) {
	for _, path := range testenv.Glob(t, "lab/storage/*.pcap") {
		var facts struct {
			Protocol string
			Commands []struct {
				Queue  int
				Status *int
			}
		}
		must(0, json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, ".pcap")+".facts.json")), &facts))
		failed, answered, queues := 0, 0, map[int]bool{}
		for _, c := range facts.Commands {
			queues[c.Queue] = true
			if c.Status == nil {
				continue
			}
			answered++
			if *c.Status != 0 {
				failed++
			}
		}

		r := collect(t, path, Options{})
		if len(r.Commands) != 1 {
			t.Errorf("%s has commands of %d protocols", path, len(r.Commands))
			continue
		}
		c := r.Commands[0]
		if !strings.EqualFold(c.Protocol, facts.Protocol) || c.Count != len(facts.Commands) || c.Failed != failed || c.Latency.Count != answered {
			t.Errorf("%s: %s %+v; want %d commands, %d answered and %d failed", path, c.Protocol, c.CommandFigures, len(facts.Commands), answered, failed)
		}
		if len(c.Queues.Rows) < len(queues) || total(c.Queues) != c.Count || total(c.Opcodes) != c.Count {
			t.Errorf("%s: the rows do not divide %d commands on queues %v: %+v", path, c.Count, slices.Sorted(maps.Keys(queues)), c)
		}
		if r.count("io_status") != failed || r.count("io_unanswered") != c.Unanswered {
			t.Errorf("%s: the errors are %+v, beside %+v", path, r.Errors, c.CommandFigures)
		}
		if s := c.Split; abs(s.Host+s.Fabric+s.Target-c.Latency.Mean) > 2 {
			t.Errorf("%s: %+v does not add up to %d", path, s, c.Latency.Mean)
		}
	}
}

func total(table CommandTable) int {
	sum := table.Omitted.Count
	for _, row := range table.Rows {
		sum += row.Count
	}
	return sum
}

func TestTheSlowestCommandsAreTsharks(t *testing.T) {
	path := testenv.Captures(t, "lab/storage/iser-io.pcap")
	var times []int64
	for _, row := range rowsOf(t, "tshark", "-r", path, "-Y", "iscsi.opcode == 0x21", "-T", "fields", "-e", "iscsi.time") {
		times = append(times, nanoseconds(row[0]))
	}
	slices.Sort(times)
	slices.Reverse(times)
	c := collect(t, path, Options{Top: 3}).Commands[0]
	var got []int64
	for _, slow := range c.Slowest {
		got = append(got, slow.Waited)
	}
	if !slices.Equal(got, times[:3]) || c.Latency.Max != times[0] || c.Latency.Min != times[len(times)-1] {
		t.Errorf("the slowest took %v, of %+v; tshark has %v", got, c.Latency, times)
	}
	if len(c.Opcodes.Rows) != 3 || total(c.Opcodes) != len(times) {
		t.Errorf("the top 3 opcodes are %+v", c.Opcodes)
	}
}

func TestCommandRowsAreKeptUpToTheLimit(t *testing.T) {
	const most = 1024
	for extra := range 2 {
		var rows commandRows[string]
		for key := range most + extra {
			rows.addRow(strings.Repeat("k", key), &command{})
		}
		table := rows.table(most, 0, func(key string) string { return key })
		if len(table.Rows) != most || table.Omitted != (OmittedCommands{Overflow: extra > 0, Count: extra}) {
			t.Errorf("%d keys gave %d rows, and left out %+v", most+extra, len(table.Rows), table.Omitted)
		}
	}
}
