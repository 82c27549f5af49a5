package core

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/event"
)

// Profile is what a run keeps if it is to tell where its time went.
type Profile struct {
	*event.Profiler
	functions map[syntax.Position]*event.Account // closures of one text share an account
}

// NewProfile starts the clock.
func NewProfile() *Profile {
	return &Profile{event.NewProfiler(), map[syntax.Position]*event.Account{}}
}

// Handler returns the account of a function.
func (p *Profile) Handler(fn starlark.Callable) *event.Account {
	f, written := fn.(*starlark.Function)
	if !written {
		return p.Account(event.CostOfHandler, fn.Name(), "")
	}
	pos := f.Position()
	if p.functions[pos] == nil {
		p.functions[pos] = p.Account(event.CostOfHandler, f.Name(), fmt.Sprintf("%s:%d", pos.Filename(), pos.Line))
	}
	return p.functions[pos]
}

// Charge has an account pay for all that some links come to listen to.
func (p *Profile) Charge(account *event.Account, links []func()) {
	for i, link := range links {
		links[i] = func() {
			p.Owner = account
			link()
			p.Owner = nil
		}
	}
}
