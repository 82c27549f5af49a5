package host

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/ibscript/ibscript/internal/event"
)

// profile is what a run keeps if it is to tell where its time went.
type profile struct {
	*event.Profiler
	functions map[syntax.Position]*event.Account // closures of one text share an account
}

func newProfile() *profile {
	return &profile{event.NewProfiler(), map[syntax.Position]*event.Account{}}
}

func (p *profile) handler(fn starlark.Callable) *event.Account {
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

// charge has an account pay for all that some links come to listen to.
func (p *profile) charge(account *event.Account, links []func()) {
	for i, link := range links {
		links[i] = func() {
			p.Owner = account
			link()
			p.Owner = nil
		}
	}
}
