package stdlib_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/testenv"
)

// saNames gives our expression for each of libibmad's SA_* keys.
func saNames() map[string]string {
	names := map[string]string{
		"SA_RMPP_FLAGS": "rmpp.last << 2 | rmpp.first << 1 | rmpp.active",
		"SA_RMPP_D2":    "choose(rmpp.type == ACK, rmpp.new_window_last, rmpp.payload_length)",
	}
	for _, g := range [][3]string{
		{"SA_RMPP_", "rmpp", "VERS=version TYPE=type RESP=resp_time STATUS=status D1=segment"},
		{"SA_", "sa", "MKEY=sm_key ATTROFFS=attr_offset COMPMASK=component_mask"},
		{"SA_NR_", "node_record", "LID=lid NODEDESC=node_description"},
		{"SA_NR_", "node_record.node_info", "BASEVER=base_version CLASSVER=class_version TYPE=node_type NPORTS=num_ports SYSTEM_GUID=system_image_guid " +
			"GUID=node_guid PORT_GUID=port_guid PARTITION_CAP=partition_cap DEVID=device_id REVISION=revision LOCAL_PORT=local_port_num VENDORID=vendor_id"},
		{"SA_PR_", "path_record", "DGID=dgid[0:16] SGID=sgid[0:16] DLID=dlid SLID=slid NPATH=numb_path SL=sl"},
		{"SA_MCM_", "mc_member_record", "MGID=mgid[0:16] PORTGID=port_gid[0:16] QKEY=q_key MLID=mlid SL=sl MTU=mtu RATE=rate TCLASS=traffic_class " +
			"PKEY=p_key FLOW_LABEL=flow_label JOIN_STATE=join_state PROXY_JOIN=proxy_join"},
		{"SA_SR_", "service_record", "ID=service_id GID=gid[0:16] PKEY=p_key LEASE=lease KEY=key NAME=name"},
		{"SA_GIR_", "guid_info_record", "LID=lid BLOCKNUM=block_num"},
	} {
		for pair := range strings.FieldsSeq(g[2]) {
			key, field, _ := strings.Cut(pair, "=")
			names[g[0]+key] = g[1] + "." + field
		}
	}
	for i := range 8 {
		names[fmt.Sprint("SA_GIR_GUID", i)] = fmt.Sprintf("guid_info_record.guid_info.guids[%d]", i)
	}
	return names
}

// sameValue compares what a raw formatter printed with an oracle's number, or its bytes in hex, which may be text.
func sameValue(got, want string) bool {
	number := func(text string) string {
		if n, err := strconv.ParseUint(text, 0, 64); err == nil {
			return fmt.Sprint(n)
		}
		return text
	}
	text := fmt.Sprintf("%x00", got)
	return got == want || number(got) == number(want) || len(want) == 128 && strings.HasPrefix(want+"00", text)
}

func saFieldTables(t *testing.T) (groups map[string]map[string]struct {
	Offset int `json:"bit_offset"`
	Bits   int
},
) {
	if err := json.Unmarshal(must(os.ReadFile(testenv.Captures(t, "lab", "mad", "libibmad-fields.json"))), &groups); err != nil {
		t.Fatal(err)
	}
	return groups
}

// embeddedNames pairs libibmad's keys for the attributes within records with our fields at the same bits.
func embeddedNames(t *testing.T) map[string]string {
	names, tables := map[string]string{}, saFieldTables(t)
	for group, header := range map[string]string{"PortInfo": "port_info", "SwitchInfo": "switch_info", "SMInfo": "sm_info"} {
		for key, place := range tables[group] {
			for _, f := range program().Header(header).Fields {
				if def := f.Defs[0]; !def.Computed && def.Offset == place.Offset && def.Type.Bits == place.Bits {
					names[key] = fmt.Sprintf("%s_record.%s + 0", header, f.FullName())
				}
			}
		}
	}
	return names
}

func TestSAOffsetsAgreeWithLibibmad(t *testing.T) {
	groups := saFieldTables(t)
	attributes := map[string]int{"RMPP": 0xff00, "SA": 0xff00, "NodeRecord": 0x11, "PathRecord": 0x35, "MCMemberRecord": 0x38, "ServiceRecord": 0x31, "GUIDInfoRecord": 0x30}
	names, random := saNames(), rand.New(rand.NewPCG(10, 11))
	for group, attribute := range attributes {
		for key, place := range groups[group] {
			// libibmad's one field of 64 bytes is 30 components.
			parts := map[string][2]int{names[key]: {place.Offset, place.Bits}}
			if key == "SA_SR_DATA" {
				clear(parts)
				for row, width := range []int{8, 16, 32, 64} {
					for i := range 128 / width {
						parts[fmt.Sprintf("service_record.data%d_%d", width, i)] = [2]int{place.Offset + 128*row + i*width, width}
					}
				}
			}
			for name, at := range parts {
				r := newFields(program(), name)
				for range 16 {
					m := saMessage{method: getResp, attribute: attribute, data: noise(random, 200)}
					source := m.data
					if attribute == 0xff00 {
						m.rmpp, m.key, m.mask, m.offset = fmt.Sprintf("%x", noise(random, 12)), random.Uint64(), random.Uint64(), random.IntN(1<<16)
						source = m.frame().Data[28:]
					} else if at[1] == 512 {
						for i := range source {
							source[i] = 'a' + source[i]%26
						}
					}
					if got, want := r.of(m.frame())[0], bitsAt(source, at[0], at[1]); !sameValue(got, want) {
						t.Fatalf("%s is %q, but libibmad's %s holds %q", name, got, key, want)
					}
				}
			}
		}
	}
}

// saEvents calls visit for each SA frame of a capture. At a transfer's last segment, table is the whole transfer.
func saEvents(t *testing.T, path string, visit func(number int, packet, table *dec.Packet)) {
	r := newFields(program(), "sa.segment", "rmpp.first", "rmpp.last", "sa.data")
	table := r.decoder.NewPacket()
	var first, data []byte
	for i, f := range read(t, path) {
		values := r.of(f)
		if values[0] == "" {
			continue
		}
		if values[0] == "1" && values[1] == "1" {
			first, data = f.Data, nil
		}
		if values[0] == "1" {
			data = append(data, unhex("%s", values[3])...)
		}
		if values[0] != "1" || values[2] != "1" {
			visit(i+1, r.packet, nil)
			continue
		}
		r.decoder.Compose(table, dec.Part{LinkType: uint32(f.LinkType), Data: first, Length: len(first), Side: dec.Response, Rank: 2},
			dec.Part{Root: program().Header("txn").ByName["data"], Data: data, Length: len(data), Side: dec.Response, Rank: 1})
		visit(i+1, r.packet, table)
	}
}

func valueOf(p *dec.Packet, name string) string {
	return must(program().Expr(dec.Plain("field", name))).RawFormatter().String(p)
}

func textOf(t *testing.T, path string) string {
	file := must(os.Open(path))
	defer file.Close()
	var source io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		source = must(gzip.NewReader(source))
	}
	text, err := io.ReadAll(source)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSAAgreesWithLibibmad(t *testing.T) {
	testenv.Long(t)
	t.Parallel()
	type groups = map[string]json.RawMessage
	names, compared, keys := saNames(), 0, map[string]bool{}
	maps.Copy(names, embeddedNames(t))
	for _, path := range testenv.Glob(t, "lab/mad/*.pcap") {
		lines := strings.Split(textOf(t, strings.TrimSuffix(path, "pcap")+"libibmad.jsonl.gz"), "\n")
		saEvents(t, path, func(number int, packet, table *dec.Packet) {
			// A field that we leave out is excused only by a request's mask.
			compare := func(p *dec.Packet, record groups, index int) {
				for _, raw := range record {
					var values map[string]json.RawMessage
					_ = json.Unmarshal(raw, &values) // some members are no groups
					for key, want := range values {
						name := names[key]
						if name == "" {
							continue
						}
						if header, field, _ := strings.Cut(name, "."); index >= 0 {
							name = fmt.Sprintf("%s[%d].%s", header, index, field)
						}
						got := valueOf(p, name)
						if got == "" && valueOf(packet, "mad.response") == "0" && strings.Contains(name, "_record") {
							continue
						}
						compared, keys[key] = compared+1, true
						if !sameValue(got, strings.Trim(string(want), `"`)) {
							t.Fatalf("%s, frame %d: %s is %q, libibmad has %s", path, number, name, got, want)
						}
					}
				}
			}
			var line groups
			var whole struct{ Records []groups }
			if json.Unmarshal([]byte(lines[number-1]), &line) != nil || json.Unmarshal([]byte(lines[number-1]), &whole) != nil {
				t.Fatalf("%s: the oracle's line %d is not JSON", path, number)
			}
			compare(packet, line, -1)
			for i, record := range whole.Records {
				compare(table, record, i)
			}
		})
	}
	if len(keys) < len(names) {
		t.Errorf("only %d of %d fields were compared", len(keys), len(names))
	}
	t.Logf("%d values of %d fields agreed", compared, len(keys))
}

// The records that libibmad has no fields for, as saquery printed them.
func TestSAAgreesWithSaquery(t *testing.T) {
	t.Parallel()
	label := func(text string) string { return `(?m)^\s+` + text + `\.+(\w+)$` }
	const row, lane = `(?m)^\s+((?:0x\w{4} ?){8})$`, `((?: *\d+\|)+)$`
	printed := map[string]map[string]string{
		"LR": {
			"link_record.from_lid": label("FromLID"), "link_record.from_port": label("FromPort"),
			"link_record.to_port": label("ToPort"), "link_record.to_lid": label("ToLID"),
		},
		"PIR":  {"port_info_record.endport_lid": label("EndPortLid"), "port_info_record.port_num": label("PortNum"), "port_info_record.options": label("Options")},
		"SMIR": {"sm_info_record.lid": label("LID")},
		"SWIR": {"switch_info_record.lid": label("LID")},
		"LFTR": {
			"linear_forwarding_table_record.lid": label("LID"), "linear_forwarding_table_record.block_num": label("Block"),
			"linear_forwarding_table.ports": `(?m)^\s+\d+\t(\d+)$`,
		},
		"PKTR": {
			"pkey_table_record.lid": label("LID"), "pkey_table_record.port_num": label("Port"), "pkey_table_record.block_num": label("Block"),
			"pkey_table.p_keys": row,
		},
		"SL2VL": {
			"sl_to_vl_table_record.lid": label("LID"), "sl_to_vl_table_record.input_port": label("InPort"),
			"sl_to_vl_table_record.output_port": label("OutPort"), "sl_to_vl_table.vls": `(?m)VL:` + lane,
		},
		"VLAR": {
			"vl_arbitration_table_record.lid": label("LID"), "vl_arbitration_table_record.output_port": label("Port"),
			"vl_arbitration_table_record.block_num": label("Block"), "vl_arbitration_table.entries.weight": `(?m)Weight:` + lane,
		},
	}
	command := regexp.MustCompile(`(?s)\$ saquery (?:--smkey 1 )?(\S+)[^\n]*\n(.*?)# exit 0, frames \d+-(\d+)`)
	warning := regexp.MustCompile(`ibwarn: .*\n`) // these land in the middle of lines
	word, compared, seen := regexp.MustCompile(`\w+`), 0, map[string]bool{}
	for _, log := range testenv.Glob(t, "lab/mad/*-saquery.tools.txt*") {
		commands := map[string][]string{} // by last frame, which is the ACK of the last segment
		for _, c := range command.FindAllStringSubmatch(warning.ReplaceAllString(textOf(t, log), ""), -1) {
			commands[c[3]] = c
		}
		capture, _, _ := strings.Cut(log, ".tools.txt")
		saEvents(t, capture+".pcap", func(number int, _, table *dec.Packet) {
			c := commands[fmt.Sprint(number+1)]
			if table == nil || c == nil {
				return
			}
			for name, pattern := range printed[c[1]] {
				var want []string
				for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(c[2], -1) {
					want = append(want, word.FindAllString(match[1], -1)...)
				}
				if got := strings.Split(valueOf(table, name), ","); !slices.EqualFunc(got, want, sameValue) {
					t.Errorf("%s, frame %d: %s is %.99s, saquery printed %.99s", capture, number, name, fmt.Sprint(got), fmt.Sprint(want))
				}
				compared, seen[c[1]] = compared+len(want), true
			}
		})
	}
	if len(seen) != len(printed) {
		t.Errorf("only these kinds of record were found: %v", seen)
	}
	t.Logf("%d values agreed", compared)
}
