package dec

import (
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"

	"github.com/ibscript/ibscript/internal/dec/check"
	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/encode"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

//go:embed frame.dec
var frameSource string

type (
	// Source is a named text.
	Source = diag.Source

	// Header describes a header. Like all descriptions, it must not be changed.
	Header = schema.Header
	// Field describes a field of a header.
	Field = schema.Field
	// Type describes the values of a field or an expression.
	Type = schema.Type
	// Enum describes named values or flags.
	Enum = schema.Enum
	// Level is a kind of event: packets, or something that a tracker makes from them.
	Level = schema.Level
	// Func is a function that Go supplies to expressions.
	Func = schema.Func
	// HeaderSet is a set of headers. The zero value is empty.
	HeaderSet = schema.Set
)

// The kinds of [Type] that callers tell apart.
const (
	KindBool   = schema.Bool
	KindBytes  = schema.Bytes
	KindText   = schema.Text
	KindHeader = schema.Nested
)

// MaxSourceBytes is the size of the largest source that is accepted.
const MaxSourceBytes = syntax.MaxSourceBytes

// Options adjusts compilation.
type Options struct {
	// Funcs may be called from expressions.
	Funcs []*Func
	// Consts replaces the values of "const" declarations.
	Consts map[string]uint64
}

// Program is a compiled set of decoder files.
type Program struct {
	schema  *schema.Schema
	files   []check.File
	options Options
	outside check.Outside

	// These are worked out when first needed.
	encoder      func() *encode.Encoder
	transactions func() []*Transaction
	offered      func() []HeaderSet // by level
	needs        *sync.Map          // the answers of Needs, which each run asks for again
	drafts       *sync.Map          // the latest answer of Draft, by the names of its files
}

// Compile checks decoder files, of which later ones override earlier ones. Its error is a [Diagnostics].
func Compile(options Options, sources ...Source) (*Program, error) {
	frame := Source{Name: "frame.dec", Text: frameSource}
	return (&Program{options: options}).Extend(append([]Source{frame}, sources...)...)
}

// Extend returns a new program with more files. Nothing compiled against p can be used with it.
func (p *Program) Extend(sources ...Source) (*Program, error) {
	next, problems := p.extend(sources)
	if len(problems) > 0 {
		return nil, problems.Err()
	}
	return next, nil
}

// extend returns a program even if there are problems, unless they are too many.
func (p *Program) extend(sources []Source) (*Program, Diagnostics) {
	parsed, problems := parseAll(sources)
	files := slices.Concat(p.files, parsed)
	sch := check.Build(files, p.options.Funcs, p.options.Consts, &problems)
	if sch == nil {
		return nil, problems
	}
	next := &Program{schema: sch, files: files, options: p.options, needs: new(sync.Map), drafts: new(sync.Map)}
	next.encoder = sync.OnceValue(func() *encode.Encoder { return encode.New(sch) })
	next.transactions = sync.OnceValue(next.describeTransactions)
	next.offered = sync.OnceValue(next.findOffered)
	return next, problems
}

// Describe writes all that the program was compiled from, but for its functions.
func (p *Program) Describe(to io.Writer) {
	fmt.Fprintln(to, p.options.Consts)
	for _, file := range p.files {
		fmt.Fprintf(to, "%q %t %d:%s", file.Source.Name, file.Source.Builtin, len(file.Source.Text), file.Source.Text)
	}
}

// Headers returns every header in order of declaration.
func (p *Program) Headers() []*Header { return slices.Clone(p.schema.Headers) }

// Header returns the header of that name, or nil.
func (p *Program) Header(name string) *Header { return p.schema.HeaderByName[name] }

// Enum returns the enum or set of flags of that name, or nil.
func (p *Program) Enum(name string) *Enum { return p.schema.Enums[name] }

// Levels returns every level, the packet level first.
func (p *Program) Levels() []*Level { return slices.Clone(p.schema.Levels) }

// Aliases returns each alias with the text of the expression that it stands for.
func (p *Program) Aliases() map[string]string {
	aliases := make(map[string]string, len(p.schema.Aliases))
	for name, e := range p.schema.Aliases {
		aliases[name] = e.Pos.Text()
	}
	return aliases
}

// JoinLevels returns the level that encloses the other, or false if they are unrelated. Nil joins with any level.
func JoinLevels(a, b *Level) (*Level, bool) { return schema.Join(a, b) }

// Offered returns the headers that events of a level can hold.
func (p *Program) Offered(level *Level) HeaderSet { return slices.Clone(p.offered()[level.Index]) }

func (p *Program) findOffered() []HeaderSet {
	offered := make([]HeaderSet, len(p.schema.Levels))
	for _, level := range p.schema.Levels {
		for _, h := range p.schema.Headers {
			if h.Level == nil || level.Encloses(h.Level) {
				offered[level.Index].Add(h)
			}
		}
	}
	return offered
}

// Needs returns the named headers and all that decoding them depends on, within events of a level.
func (p *Program) Needs(level *Level, named HeaderSet) (needs HeaderSet) {
	key := strconv.AppendInt(nil, int64(level.Index), 16)
	for _, word := range named {
		key = strconv.AppendUint(append(key, ' '), word, 16)
	}
	known, ok := p.needs.Load(string(key))
	if !ok {
		known = p.findNeeds(level, named)
		p.needs.Store(string(key), known)
	}
	return slices.Clone(known.(HeaderSet))
}

func (p *Program) findNeeds(level *Level, named HeaderSet) (needs HeaderSet) {
	offered := p.Offered(level)
	needs.AddAll(named)
	var done HeaderSet
	for grew := true; grew; {
		grew = false
		for _, h := range p.schema.Headers {
			if done.Has(h) || !offered.Has(h) || !h.Reach.Meets(needs) {
				continue
			}
			done.Add(h)
			grew = needs.AddAll(h.Uses) || grew
			for _, a := range h.Attachments {
				if !offered.Has(a.Target.Header) {
					continue
				}
				// Rivals for the same field decide whether this header wins.
				for _, rival := range a.Target.Site.All {
					grew = needs.AddAll(rival.Uses) || grew
				}
			}
		}
	}
	return needs
}
