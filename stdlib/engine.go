package stdlib

import (
	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/scripts"
	"github.com/ibscript/ibscript/stdlib/internal/logtxn"
	"github.com/ibscript/ibscript/stdlib/internal/mad"
	"github.com/ibscript/ibscript/stdlib/internal/pins"
	"github.com/ibscript/ibscript/stdlib/internal/srp"
	"github.com/ibscript/ibscript/stdlib/internal/transport"
	"github.com/ibscript/ibscript/stdlib/internal/wire"
)

// DefaultChecks is the path under which an engine finds all the shipped checks.
const DefaultChecks = runtime.ShippedPrefix + "checks"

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
	return runtime.New(runtime.Config{
		Program:     program,
		Scripts:     scripts.FS,
		Subject:     "lrh || roce || link.kind == FLOW_CONTROL || log",
		SubjectName: "InfiniBand or RoCE",
		Payload:     "payload",
		Prefer:      Carriers(),
		Trackers:    []runtime.Tracker{mad.Tracker(), logtxn.Tracker(), transport.Tracker(settingsOf, srp.Upper()), transport.CMTracker(settingsOf), pins.Tracker()},
		Declarer:    declarer(stated),
		Builtins:    starlark.StringDict{"psn_diff": starlark.NewBuiltin("psn_diff", psnDiff)},
	})
}

func psnDiff(_ *starlark.Thread, fn *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	var a, b int64
	if err := starlark.UnpackPositionalArgs(fn.Name(), args, kwargs, 2, &a, &b); err != nil {
		return nil, err
	}
	return starlark.MakeInt64(wire.PSNDiff(uint64(a), uint64(b))), nil
}
