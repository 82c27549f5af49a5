package stdlib_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/testenv"
)

// The kernels recorded each call's count, how its data travelled, and the operations that the server ran.
func TestNFSCallsEqualTheFacts(t *testing.T) {
	script := srpScript(`
def list_call(p):
    count = p.get("choose(known(io.offset), choose(nfs3_call, nfs3_call.count, nfs4_call.count))")
    moved = p.get("choose(known(io.offset), io.bytes)")
    reply = "reply chunk" if p.matches("response.rpcrdma.type == NOMSG") else "write list" if p.matches("response.rpcrdma.write_length > 0") else "inline"
    call = "read list" if p.matches("request.rpcrdma.reads") else "inline"
    print(p.io.tag, p.io.name, count or 0, moved or 0, call, reply, p.format("{nfs4_op.opcode}") if p.nfs4_call else "")

on("io", list_call)
`)
	for _, path := range testenv.Glob(t, "lab/storage/nfs-*.pcap") {
		var facts struct {
			Commands []struct {
				Tag, Bytes uint64
				Name       string
				Detail     struct {
					Call, Reply string
					Operations  []string
				}
			}
		}
		if err := json.Unmarshal(must(os.ReadFile(strings.TrimSuffix(path, ".pcap")+".facts.json")), &facts); err != nil {
			t.Fatal(err)
		}
		got := srpLines(t, script, read(t, path))
		if len(got) != len(facts.Commands) {
			t.Errorf("%s: got %d calls, want %d", path, len(got), len(facts.Commands))
		}
		for _, c := range facts.Commands {
			// A call may hold more operations than the server ran.
			want := fmt.Sprintf("%d %s %d %d %s %s %s", c.Tag, c.Name, c.Bytes, c.Bytes, c.Detail.Call, c.Detail.Reply, strings.Join(c.Detail.Operations, ","))
			if !slices.ContainsFunc(got, func(line string) bool { return strings.HasPrefix(line, want) }) {
				t.Errorf("%s: no call is %q", path, want)
			}
		}
	}
}
