// Package table is the built-in table: a dict of bounded size and age.
package table

import (
	"container/list"
	"errors"
	"fmt"

	"go.starlark.net/starlark"

	"github.com/ibscript/ibscript/internal/event"
	"github.com/ibscript/ibscript/runtime/internal/core"
	"github.com/ibscript/ibscript/runtime/internal/starval"
)

// tableValue is a dict that forgets: the least recently used key when it is full, and a key that was written too long ago.
type tableValue struct {
	starval.Object
	run     *core.Run
	maxKeys int
	expire  starval.Nanoseconds // 0 for never
	onDrop  starlark.Callable   // may be nil
	// limited says that the script chose maxKeys, so that an eviction is no news to the user.
	limited bool

	entries  starlark.Dict // of *tableEntry, in the order of insertion
	byUse    list.List     // of *tableEntry, the least recently used first
	evicted  int
	bound    starval.BoundMethods[*tableValue]
	printing bool // it may hold itself
}

// tableEntry is a Starlark value only so that a dict can index it.
type tableEntry struct {
	starval.Object
	key, value starlark.Value
	use        *list.Element
	expiry     event.Alarm
}

func (*tableEntry) Type() string     { return "entry" }
func (e *tableEntry) String() string { return e.key.String() }

// New is the built-in table.
func New(r *core.Run, c starval.Call) (starlark.Value, error) {
	const unset = -1 << 31
	t := &tableValue{run: r, maxKeys: unset, expire: unset}
	if err := c.Unpack("max_keys??", &t.maxKeys, "expire??", &t.expire, "on_drop??", &t.onDrop); err != nil {
		return nil, err
	}
	t.limited = t.maxKeys != unset
	switch {
	case !t.limited:
		t.maxKeys = r.MaxKeys
	case t.maxKeys < 1:
		return nil, fmt.Errorf("max_keys is %d, but must be at least 1", t.maxKeys)
	}
	switch {
	case t.expire == unset:
		t.expire = 0
	case t.expire < 1:
		return nil, fmt.Errorf("expire is %d ns, but must be a time above zero, or None", t.expire)
	}
	if !r.Flowing {
		r.Links = append(r.Links, t.startExpiries)
	}
	return t, starval.CheckArity(t.onDrop, 2, "two arguments, the key and its value")
}

// startExpiries counts the age of what the top level stored from the first frame.
func (t *tableValue) startExpiries() {
	for _, e := range t.all() {
		t.renew(e)
	}
}

// renew starts an entry's time afresh. As with any deadline, an event exactly at it is in time.
func (t *tableValue) renew(e *tableEntry) {
	if r := t.run; t.expire > 0 && r.Flowing && !r.Bus.Untimed {
		r.Bus.Set(&e.expiry, r.Bus.After(int64(t.expire))+1)
	}
}

// find returns the entry of a key, or nil.
func (t *tableValue) find(key starlark.Value) (*tableEntry, error) {
	found, _, err := t.entries.Get(key)
	e, _ := found.(*tableEntry)
	return e, err
}

func (t *tableValue) all() (entries []*tableEntry) {
	for _, e := range t.entries.Entries() {
		entries = append(entries, e.(*tableEntry))
	}
	return entries
}

func (t *tableValue) remove(e *tableEntry) {
	_, _, _ = t.entries.Delete(e.key) // the key has been hashed before
	t.byUse.Remove(e.use)
	if t.run.Flowing {
		t.run.Bus.Cancel(&e.expiry)
	}
}

func (t *tableValue) expired(e *tableEntry) {
	t.remove(e)
	if t.onDrop != nil {
		t.run.Ring(t.onDrop, starlark.Tuple{e.key, e.value}, nil, "on_drop")
	}
}

func (t *tableValue) evict() error {
	e := t.byUse.Front().Value.(*tableEntry)
	t.remove(e)
	t.evicted++
	if t.onDrop != nil {
		_, err := starlark.Call(t.run.Thread, t.onDrop, starlark.Tuple{e.key, e.value}, nil)
		return err
	}
	if !t.limited {
		t.run.Evicted++
	}
	return nil
}

// Get implements starlark.Mapping.
func (t *tableValue) Get(key starlark.Value) (starlark.Value, bool, error) {
	e, err := t.find(key)
	if e == nil {
		return nil, false, err
	}
	t.byUse.MoveToBack(e.use)
	return e.value, true, nil
}

// SetKey implements starlark.HasSetKey.
func (t *tableValue) SetKey(key, value starlark.Value) error {
	if t.expire > 0 && t.run.TimersSpent() {
		return fmt.Errorf("on_drop and timers have stored %d keys since the last frame; use a longer expire", core.MaxTimersPerFrame)
	}
	if t.expire > 0 {
		t.run.CountTimer()
	}
	e, err := t.find(key)
	if err != nil {
		return err
	}
	if e == nil {
		e = &tableEntry{key: key}
		if err := t.entries.SetKey(key, e); err != nil {
			return err
		}
		e.use = t.byUse.PushBack(e)
		e.expiry.Ring = func() { t.expired(e) }
	}
	e.value = value
	t.byUse.MoveToBack(e.use)
	t.renew(e)
	if t.Len() > t.maxKeys {
		return t.evict()
	}
	return nil
}

// CallsBack implements direct.Table.
func (t *tableValue) CallsBack() bool { return t.onDrop != nil }

func (*tableValue) Type() string           { return "table" }
func (t *tableValue) Len() int             { return t.entries.Len() }
func (t *tableValue) Truth() starlark.Bool { return t.Len() > 0 }

// Iterate goes over the keys as they are now, so a loop may change the table.
func (t *tableValue) Iterate() starlark.Iterator { return starlark.Tuple(t.entries.Keys()).Iterate() }

// Items implements starlark.IterableMapping.
func (t *tableValue) Items() (pairs []starlark.Tuple) {
	for _, e := range t.all() {
		pairs = append(pairs, starlark.Tuple{e.key, e.value})
	}
	return pairs
}

func (t *tableValue) String() string {
	if t.printing {
		return "table(...)"
	}
	t.printing = true
	defer func() { t.printing = false }()
	var plain starlark.Dict
	for _, e := range t.all() {
		_ = plain.SetKey(e.key, e.value) // the key has been hashed before
	}
	return "table(" + plain.String() + ")"
}

func (*tableValue) AttrNames() []string { return tableMethods.Names("evicted") }

func (t *tableValue) Attr(name string) (starlark.Value, error) {
	if name == "evicted" {
		return starlark.MakeInt(t.evicted), nil
	}
	return t.bound.Get(tableMethods, t, name), nil
}

var tableMethods = starval.Methods[*tableValue]{
	"get":        (*tableValue).get,
	"setdefault": (*tableValue).setDefault,
	"pop":        (*tableValue).pop,
	"clear":      (*tableValue).clear,
	"keys":       listing(func(e *tableEntry) starlark.Value { return e.key }),
	"values":     listing(func(e *tableEntry) starlark.Value { return e.value }),
	"items":      listing(func(e *tableEntry) starlark.Value { return starlark.Tuple{e.key, e.value} }),
}

func listing(part func(*tableEntry) starlark.Value) func(*tableValue, starval.Call) (starlark.Value, error) {
	return func(t *tableValue, c starval.Call) (starlark.Value, error) {
		var parts []starlark.Value
		for _, e := range t.all() {
			parts = append(parts, part(e))
		}
		return starlark.NewList(parts), c.Unpack()
	}
}

func (t *tableValue) get(c starval.Call) (starlark.Value, error) {
	var key, fallback starlark.Value = nil, starlark.None
	if err := c.Unpack("key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	value, found, err := t.Get(key)
	if !found {
		return fallback, err
	}
	return value, nil
}

func (t *tableValue) setDefault(c starval.Call) (starlark.Value, error) {
	var key, fallback starlark.Value = nil, starlark.None
	if err := c.Unpack("key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	value, found, err := t.Get(key)
	if found || err != nil {
		return value, err
	}
	return fallback, t.SetKey(key, fallback)
}

func (t *tableValue) pop(c starval.Call) (starlark.Value, error) {
	var key, fallback starlark.Value
	if err := c.Unpack("key", &key, "default?", &fallback); err != nil {
		return nil, err
	}
	e, err := t.find(key)
	switch {
	case err != nil:
		return nil, err
	case e != nil:
		t.remove(e)
		return e.value, nil
	case fallback == nil:
		return nil, errors.New("missing key; it may have been dropped, so give a default")
	}
	return fallback, nil
}

func (t *tableValue) clear(c starval.Call) (starlark.Value, error) {
	for _, e := range t.all() {
		t.remove(e)
	}
	return starlark.None, c.Unpack()
}
