// Package stdlib is what InfiniBand means to ibscript: the built-in decoders,
// the CRCs and the protocol's built-in functions.
//
// [NewEngine] gives an engine that is ready to compile scripts. [Program] gives the decoders alone.
package stdlib

import (
	"embed"
	"io/fs"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

//go:embed decoders/*.dec
var decoders embed.FS

// Options adjusts the decoders and the trackers.
type Options struct {
	// Decoders come after the built-in files, and so override them.
	Decoders []lang.Source
	// RoCEPort is a UDP destination port that carries RoCEv2, besides 4791. Zero means none.
	RoCEPort uint16
	// Spec forces the layouts of one release of the specification. By default each packet's class version chooses.
	Spec Spec

	// Capture, Pairs and DecodeAs state what traces cannot show. They beat
	// a script's calls of capture, connect and decode_as.
	Capture  Capture
	Pairs    []Pair
	DecodeAs []Assignment
}

// Spec is a release of the InfiniBand specification.
type Spec uint8

// The releases whose layouts differ. The values are those of the decoders' constant "spec".
const (
	SpecByPacket Spec = 0
	Spec10       Spec = 10 // 1.0 and 1.0a
	Spec11       Spec = 11 // 1.1 and later
)

// Carriers returns the headers that a built packet travels in unless it names others: RoCEv2 over Ethernet.
// Pass them to the builder.
func Carriers() []string { return []string{"eth", "ip", "udp", "roce"} }

var functions = []*dec.Func{
	{Name: "psn_diff", Doc: "How far the first PSN is ahead of the second, across the wrap", Bits: 24, Signed: true,
		Pair: func(a, b uint64) uint64 { return uint64(wire.PSNDiff(a, b)) }},
	{Name: "icrc_local", Doc: "The ICRC of bytes that start at an LRH with no GRH", Bits: 32, Digest: wire.LocalICRC},
	{Name: "icrc_global", Doc: "The ICRC of bytes that start at a GRH", Bits: 32, Digest: wire.GlobalICRC},
	{Name: "icrc_ip", Doc: "The ICRC of bytes that start at an IP header", Bits: 32, Digest: wire.IPICRC},
	{Name: "ip_checksum", Doc: "The checksum that an IPv4 header should have", Bits: 16,
		Digest: func(data []byte) uint64 { return uint64(wire.IPChecksum(data)) }},
	{Name: "udp_checksum", Doc: "The UDP checksum that a whole IP packet should have", Bits: 16,
		Digest: func(data []byte) uint64 { return uint64(wire.UDPChecksum(data)) }},
	{Name: "icrc_mistakes_native", Doc: "What explains a wrong ICRC, given the bytes from the LRH through it", Bits: 32,
		Digest: func(data []byte) uint64 { return uint64(wire.NativeICRCMistakes(data)) }},
	{Name: "icrc_mistakes_roce", Doc: "What explains a wrong ICRC, given the bytes from the GRH or IP header through it", Bits: 32,
		Digest: func(data []byte) uint64 { return uint64(wire.RoCEICRCMistakes(data)) }},
	{Name: "vcrc_mistakes", Doc: "What explains a wrong VCRC, given the bytes from the LRH through it", Bits: 32,
		Digest: func(data []byte) uint64 { return uint64(wire.VCRCMistakes(data)) }},
	{Name: "link_crc", Doc: "The 16-bit CRC of a link: a VCRC or an LPCRC", Bits: 16,
		Digest: func(data []byte) uint64 { return uint64(wire.VCRC(data)) }},
}

// Decoders returns the built-in decoder files.
func Decoders() (sources []lang.Source) {
	// Reading what is embedded cannot fail.
	names, _ := fs.Glob(decoders, "decoders/*.dec")
	for _, name := range names {
		text, _ := decoders.ReadFile(name)
		sources = append(sources, lang.Source{Name: name, Text: string(text), Builtin: true})
	}
	return sources
}

// Program compiles the built-in decoders and those of the options. Its error is a [lang.Diagnostics].
func Program(o Options) (*lang.Program, error) {
	options := dec.Options{Funcs: functions, Consts: map[string]uint64{}}
	if o.RoCEPort != 0 {
		options.Consts["roce_port"] = uint64(o.RoCEPort)
	}
	if o.Spec != SpecByPacket {
		options.Consts["spec"] = uint64(o.Spec)
	}
	program, err := dec.Compile(options, bridge.Sources(append(Decoders(), o.Decoders...))...)
	return handle.Wrap[lang.Program](program), err
}
