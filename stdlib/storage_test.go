package stdlib_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// storageCommand is what a kernel recorded of a command.
type storageCommand struct {
	Queue, Tag, Opcode         uint64
	Name                       string
	LBA, Offset, Bytes, Status *uint64
}

func orNothing(n *uint64) string {
	if n == nil {
		return ""
	}
	return strconv.FormatUint(*n, 10)
}

// scanned returns the raw values of some expressions for each event that meets a filter.
func scanned(t *testing.T, engine *runtime.Engine, frames []hw.Frame, filter string, exprs ...string) (rows [][]string) {
	query := runtime.Query{Everything: true, Filter: must(engine.Program().Condition(lang.Plain("filter", filter)))}
	must(engine.Scan(t.Context(), hw.Frames(frames), query, func(visited *lang.Packet) error {
		var row []string
		for _, text := range exprs {
			row = append(row, must(handle.Of(engine.Program()).Expr(dec.Plain("field", text))).RawFormatter().String(handle.Of(visited)))
		}
		rows = append(rows, row)
		return nil
	}))
	return rows
}

func TestStorageCommandsAreThoseOfTheKernel(t *testing.T) {
	engine := must(stdlib.NewEngine(stdlib.Options{}))
	for _, path := range testenv.Glob(t, "lab/storage/*.pcap") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var facts struct {
				Protocol string
				Commands []storageCommand
			}
			if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, ".pcap")+".facts.json")), &facts); err != nil {
				t.Fatal(err)
			}
			columns := []string{"io.tag", "io.opcode", "io.offset", "io.code", "io.failed"}
			if facts.Protocol == "nvme" {
				columns = append(columns, "io.queue", "io.length_in + io.length_out")
			}
			var got, want []string
			filter := "io.kind == COMMAND && io.protocol == " + facts.Protocol
			for _, row := range scanned(t, engine, read(t, path), filter, columns...) {
				got = append(got, strings.Join(row, " "))
			}
			for _, c := range facts.Commands {
				want = append(want, c.row(facts.Protocol))
			}
			slices.Sort(got)
			slices.Sort(want)
			if !slices.Equal(got, want) {
				t.Errorf("%v:\n got %q\nwant %q", columns, got, want)
			}
		})
	}
}

func (c storageCommand) row(protocol string) string {
	code, failed := "", ""
	if c.Status != nil {
		status := *c.Status
		if protocol == "nvme" {
			status &= 0x7ff // without More and Do Not Retry
		}
		code, failed = orNothing(&status), fmt.Sprint(min(status, 1))
	}
	row := fmt.Sprintf("%d %d %s %s %s", c.Tag, c.Opcode, orNothing(cmp.Or(c.LBA, c.Offset)), code, failed)
	if protocol == "nvme" {
		row += fmt.Sprintf(" %d %s", c.Queue, orNothing(c.Bytes))
	}
	return row
}
