package main

import (
	"fmt"
	"slices"

	"github.com/ibscript/ibscript/tools/internal/tracegen"
)

// A row is one line of the report.
type row struct {
	name   string
	method method
}

// A method is a kind of measurement, with its target.
type method interface {
	measure(*bench) (result, error)
}

func rows(frames int) []row {
	mixed := tracegen.Mixed(frames)
	tiny := tracegen.Mixed(10)

	allFrames := func(f tracegen.Facts) int { return f.Frames }
	writes := func(f tracegen.Facts) int { return f.Opcodes[tracegen.WriteOnly] }
	unaligned := func(f tracegen.Facts) int { return f.Unaligned }
	skips := func(f tracegen.Facts) int { return f.PSNSkips }

	return []row{
		{"filter", speedup{
			ours:    job{showCount("bth.opcode == RC_RDMA_WRITE_ONLY"), mixed, writes},
			peer:    job{tcpdumpCount(opcodeBPF(tracegen.WriteOnly)), mixed, writes},
			atLeast: 1,
		}},
		{"rule", speedup{
			ours:    job{verifyScript("aligned.star"), mixed, unaligned},
			peer:    job{tsharkLua("aligned.lua"), mixed, unaligned},
			atLeast: 50, slowPeer: true,
		}},
		{"handler", speedup{
			ours:    job{verifyScript("psn.star"), mixed, skips},
			peer:    job{tsharkLua("psn.lua"), mixed, skips},
			atLeast: 12, slowPeer: true,
		}},
		{"start-up", speedup{
			ours:    job{verifyDefault(), tiny, allFrames},
			peer:    job{tsharkSummary(), tiny, allFrames},
			atLeast: 5,
		}},
		{"memory-checks", flatMemory{job{verifyDefault(), mixed, allFrames}, 100 * megabyte}},
		{"memory-handler", flatMemory{job{verifyScript("psn.star"), mixed, skips}, 100 * megabyte}},
	}
}

func showCount(condition string) command {
	return command{ibscript, []string{"show", "--count", "-Y", condition}, leadingNumber}
}

func verifyScript(script string) command {
	return command{ibscript, []string{"verify", "--json", "-s", script}, reportedFindings}
}

func verifyDefault() command {
	return command{ibscript, []string{"verify", "--json"}, reportedFrames}
}

func tcpdumpCount(filter string) command {
	return command{tcpdump, []string{"-n", "--count", filter}, leadingNumber}
}

// opcodeBPF matches a BTH opcode over IPv4 and IPv6, with or without a VLAN tag.
// libpcap's udp[] does not reach into IPv6, hence the offsets.
func opcodeBPF(opcode int) string {
	untagged := fmt.Sprintf("(ip and udp dst port 4791 and udp[8] = %[1]d)"+
		" or (ip6 and ip6[6] = 17 and ip6[42:2] = 4791 and ip6[48] = %[1]d)", opcode)
	return fmt.Sprintf("%[1]s or (vlan and (%[1]s))", untagged)
}

func tsharkLua(script string) command {
	return command{tshark, slices.Concat(tsharkTuning(), []string{"-q", "-X", "lua_script:" + script}), leadingNumber}
}

func tsharkSummary() command {
	return command{tshark, tsharkTuning(), lineCount}
}

// tsharkTuning spares tshark the work that no row asks for: name lookups, UDP
// timing, complaints of zero checksums, and guessing what each payload carries.
func tsharkTuning() []string {
	args := []string{
		"-n", "--disable-heuristic", "eth_over_ib",
		"-o", "udp.calculate_timestamps:FALSE", "-o", "udp.ignore_ipv6_zero_checksum:TRUE",
	}
	for _, protocol := range []string{
		"fcoib", "infiniband.eoib", "infiniband_sdp", "iser", "lnet", "nvme-rdma", "rpcordma", "smb_direct", "smc",
	} {
		args = append(args, "--disable-protocol", protocol)
	}
	return args
}
