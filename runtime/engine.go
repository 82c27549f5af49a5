package runtime

import (
	"errors"
	"io/fs"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/dec"
	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/host"
)

// ShippedPrefix before a script's path means a shipped script, whatever files the current folder has.
const ShippedPrefix = host.ShippedPrefix

// Config is what an engine knows.
type Config struct {
	// Program decodes the frames.
	Program *dec.Program
	// Scripts are the shipped scripts, which are found after the user's. It may be nil.
	Scripts fs.FS
	// Subject is a condition on packets. A trace in which none meets it cannot
	// pass, and is said to hold no SubjectName traffic. Empty means any packet.
	Subject, SubjectName string
	// Identity gives the subject of a finding whose rule declares none. Each list holds templates that say
	// one thing about an event, such as its two ends; the first whose values are all known is used.
	Identity [][]string
	// Payload names the bytes that a recording's "truncate" cuts.
	Payload string
	// Prefer lists the headers that a built packet is carried in when nothing else decides.
	Prefer []string
	// Trackers see each packet in this order.
	Trackers []Tracker
	// Builtins are added to those that every script has. They must be safe for concurrent use.
	Builtins starlark.StringDict
	// Declarer adds built-ins that have state in each run, for the trackers to read. It is optional.
	Declarer Declarer
}

// Engine compiles scripts and scans traces. It is safe for concurrent use.
type Engine struct {
	env     host.Env
	subject event.Subject
	told    []event.Declaration // for the trackers of a scan
}

// New returns an engine.
func New(config Config) (*Engine, error) {
	if config.Program == nil {
		return nil, errors.New("runtime: the configuration has no Program")
	}
	return newEngine(host.Env{
		Program: config.Program, Shipped: config.Scripts, Builtins: config.Builtins, Trackers: config.Trackers,
		Subject: config.Subject, SubjectName: config.SubjectName, Payload: config.Payload, Prefer: config.Prefer, Declarer: config.Declarer,
		Identity: config.Identity,
	}, nil)
}

func newEngine(env host.Env, told []event.Declaration) (*Engine, error) {
	e := &Engine{env: env, subject: event.Subject{Name: env.SubjectName}, told: told}
	if env.Subject != "" {
		var err error
		if e.subject.Condition, err = env.Program.Condition(dec.Plain("subject", env.Subject)); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// Program returns the engine's decoders.
func (e *Engine) Program() *dec.Program { return e.env.Program }
