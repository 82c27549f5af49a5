package runtime

import (
	"errors"
	"io/fs"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/bridge"
	"github.com/ibscript/ibscript/internal/console"
	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/internal/handle"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime/internal/host"
	"github.com/ibscript/ibscript/runtime/internal/repl"
	"github.com/ibscript/ibscript/runtime/internal/scriptpath"
)

// ShippedPrefix before a script's path means a shipped script, whatever files the current folder has.
const ShippedPrefix = scriptpath.ShippedPrefix // "builtin:"

type (
	trackersHandle = handle.To[event.TrackerSet]
	engineHandle   = handle.To[bridge.Engine]
)

// Config is what an engine knows. Trackers, which remember earlier packets, come only with the engine of package stdlib.
type Config struct {
	trackersHandle
	// Program decodes the frames.
	Program *lang.Program
	// Scripts are the shipped scripts, which are found after the user's. It may be nil.
	Scripts fs.FS
	// Subject is a condition on packets. A trace in which none meets it cannot
	// pass, and is said to hold no SubjectName traffic. Empty means any packet.
	Subject, SubjectName string
	// Identity gives the subject of a finding whose rule declares none. Each list holds templates that say
	// one thing about an event, such as its two ends; the first whose values are all known is used.
	Identity [][]string
	// Conversations say which frames belong together. A packet goes by the first rule that it meets.
	Conversations []Conversation
	// Likeness says what two runs of the same work have in common.
	Likeness func() Likeness
	// Payload names the bytes that a recording's "truncate" cuts, and that messages are made of.
	Payload string
	// Prefer lists the headers that a built packet is carried in when nothing else decides.
	Prefer []string
	// Builtins are added to those that every script has. They must be safe for concurrent use.
	Builtins starlark.StringDict
}

// Conversation is a rule for which frames belong together: those for which it gives the same key.
type Conversation struct {
	// Kind says what such frames are, such as "connection".
	Kind string
	// Keys are the ways to get the key. The first whose expressions are all known gives it.
	// The order of their values does not count, so a pair of addresses matches both directions.
	Keys [][]string
	// Recent makes no conversations. It puts a packet in that of the latest one which had the same key and met an earlier rule.
	Recent bool
}

// Engine compiles scripts and reads traces. It is safe for concurrent use.
type Engine struct {
	engineHandle
	env      host.Env
	subject  event.Subject
	likeness func() Likeness
	declared []event.Declaration // for the trackers of a run that has no script
}

// New returns an engine.
func New(config Config) (*Engine, error) {
	if config.Program == nil {
		return nil, errors.New("runtime: the configuration has no Program")
	}
	env := host.Env{
		Program: handle.Of(config.Program), Finder: scriptpath.Finder{Shipped: config.Scripts}, Builtins: config.Builtins, Identity: config.Identity,
		Subject: config.Subject, SubjectName: config.SubjectName, Payload: config.Payload, Prefer: config.Prefer,
	}
	for _, rule := range config.Conversations {
		env.Conversations = append(env.Conversations, event.Conversation(rule))
	}
	if set := handle.Of(config); set != nil {
		env.TrackerSet = *set
	}
	e, err := newEngine(env, nil)
	if err == nil {
		e.likeness = config.Likeness
	}
	return e, err
}

func newEngine(env host.Env, declared []event.Declaration) (*Engine, error) {
	e := &Engine{env: env, subject: event.Subject{Name: env.SubjectName}, declared: declared}
	e.fillHandle()
	if env.Subject == "" {
		return e, nil
	}
	var err error
	e.subject.Condition, err = env.Program.Condition(dec.Plain("subject", env.Subject))
	if err != nil {
		return nil, err
	}
	return e, nil
}

// Program returns the engine's decoders.
func (e *Engine) Program() *lang.Program { return handle.Wrap[lang.Program](e.env.Program) }

func (e *Engine) fillHandle() {
	e.engineHandle = handle.New(&bridge.Engine{Console: e.newConsole, Inspector: inspector{e}})
}

func (e *Engine) newConsole(options console.Options) console.Console {
	return repl.New(e.env, &testCalls{engine: e}, options)
}
