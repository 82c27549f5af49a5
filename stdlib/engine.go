package stdlib

import (
	"encoding/json"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib/internal/cm"
	"github.com/ibscript/ibscript/stdlib/internal/congestion"
	"github.com/ibscript/ibscript/stdlib/internal/declared"
	"github.com/ibscript/ibscript/stdlib/internal/logtxn"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
	"github.com/ibscript/ibscript/stdlib/internal/merged"
	"github.com/ibscript/ibscript/stdlib/internal/pins"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// DefaultChecks is the path under which an engine finds all the shipped checks.
const DefaultChecks = runtime.ShippedPrefix + "checks"

// identity is what stays the same between two captures of one fault: the hosts, what was asked and how it was refused.
var identity = [][]string{
	{"{ip.src} > {ip.dst}", "LID {lrh.slid:dec} > {lrh.dlid:dec}", "{grh.sgid} > {grh.dgid}", "{eth.src} > {eth.dst}",
		"{episode.requester} > {episode.responder}", "{cm_silence.path}", "{txn.route}"},
	{"{mad.mgmt_class} {mad.attr_id}"},
	{"route {smp_route.initial_path}"},
	{"port {smp.port:dec}"},
	{"status {choose(mad.status != 0, mad.status):hex}", "status {choose(txn.status != 0, txn.status):hex}", "status {io.status}"},
	{"{cm_rej.reason}"},
	{"{episode.kind}", "{io.kind}", "{cm_silence.message}"},
	{"syndrome {choose(episode.naks > 0, episode.syndrome):hex}", "NAK {choose(aeth.kind == NAK, aeth.reason)}", "{choose(aeth.kind == RNR_NAK, aeth.kind)}"},
}

// conversations are, the most telling first: a connection with its handshake, a MAD transaction, and all else between two ports.
var conversations = []runtime.Conversation{
	{Kind: "connection", Keys: [][]string{{"conn.handshake_frame"}, {"cm.first_frame"}}},
	{Kind: "connection", Keys: [][]string{{"conn.id"}}},
	// Each switch numbers its own traps, and some give them all 0. The kernel owns the upper half of any other TID.
	{Kind: "transaction", Keys: [][]string{{trapTID, "lrh.slid", "lrh.dlid"}, {"mad.tid & 0xffffffff"}}},
	// The tracker gives a damaged packet no connection.
	{Recent: true, Keys: [][]string{{"lrh.dlid << 24", ordinaryQP}, {"grh.dgid", ordinaryQP}, {"ip.dst", ordinaryQP}}},
	{Kind: "pair of ports", Keys: [][]string{{"lrh.slid", "lrh.dlid"}, {"grh.sgid", "grh.dgid"}, {"ip.src", "ip.dst"}, {"eth.src", "eth.dst"}}},
}

// trapTID is the transaction ID of a trap or its repress, shifted clear of the LIDs beside it.
const trapTID = "choose(mad.method in {TRAP, TRAP_REPRESS}, (mad.tid & 0xffffffff) << 16)"

// ordinaryQP is a packet's destination, unless that takes MADs. A LID beside it is shifted, as the values of a key have no order.
const ordinaryQP = "choose(bth.dest_qp > 1, bth.dest_qp)"

// NewEngine returns an engine that has the built-in decoders and the shipped scripts.
func NewEngine(o Options) (*runtime.Engine, error) {
	program, err := Program(o)
	if err != nil {
		return nil, err
	}
	stated, err := o.statements()
	if err != nil {
		return nil, err
	}
	spelt, err := json.Marshal(Options{Capture: o.Capture, Pairs: o.Pairs, DecodeAs: o.DecodeAs})
	if err != nil {
		return nil, err
	}
	config := runtime.Config{
		Program:       program,
		Scripts:       scripts.FS,
		Subject:       "lrh || roce || transport || uet || link.kind == FLOW_CONTROL || log",
		SubjectName:   "InfiniBand or RoCE",
		Identity:      identity,
		Conversations: conversations,
		Likeness:      likeness,
		Payload:       "payload",
		Prefer:        Carriers(),
		Builtins:      starlark.StringDict{"psn_diff": starlark.NewBuiltin("psn_diff", psnDiff)},
	}
	handle.Point(&config, &event.TrackerSet{
		Trackers: []event.Tracker{
			merged.Tracker(settingsOf), mad.Tracker(settingsOf), logtxn.Tracker(),
			transport.Tracker(settingsOf, declared.Upper()), cm.Tracker(settingsOf), congestion.Tracker(), pins.Tracker(),
		},
		Declarer: declarer(stated),
		Stated:   string(spelt),
	})
	return runtime.New(config)
}

func psnDiff(_ *starlark.Thread, fn *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var a, b int64
	if err := starlark.UnpackPositionalArgs(fn.Name(), args, kwargs, 2, &a, &b); err != nil {
		return nil, err
	}
	return starlark.MakeInt64(wire.PSNDiff(uint64(a), uint64(b))), nil
}
