package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/ibscript/ibscript/internal/dec/diag"
	"github.com/ibscript/ibscript/internal/dec/schema"
	"github.com/ibscript/ibscript/internal/dec/syntax"
)

// What a transaction builds on, which other files declare.
const (
	protocolEnum  = "conn_protocol"
	messageHeader = "msg"
	defaultEvents = "io"
)

// clauseForm is what may follow the first word of a clause.
type clauseForm struct {
	usage       string
	targets     []string // the second words, with "" if it may have none; nil for any name
	least, most int      // values
	when        presence
}

type presence uint8

const (
	optional presence = iota
	required
	refused
)

var (
	noTarget    = []string{""}
	dataBuffers = []string{"data_in", "data_out", "request_data", "response_data"}
	allBuffers  = append(slices.Clip(dataBuffers), "table_in", "table_out")
)

var clauseForms = map[string]clauseForm{
	"protocol":    {"protocol NAME", nil, 0, 0, refused},
	"into":        {"into HEADER", nil, 0, 0, refused},
	"request":     {"request when COND", []string{"", "management", "control"}, 0, 0, required},
	"response":    {"response when COND", noTarget, 0, 0, required},
	"part":        {"part when COND", noTarget, 0, 0, required},
	"key":         {"key = NUMBER", noTarget, 1, 1, optional},
	"responder":   {"responder when COND", noTarget, 0, 0, required},
	"unreadable":  {"unreadable when COND", noTarget, 0, 0, required},
	"backchannel": {"backchannel", noTarget, 0, 0, refused},
	"endless":     {"endless when COND", noTarget, 0, 0, required},
	"expire":      {"expire = TIME", noTarget, 1, 1, optional},
	"unit":        {"unit = NUMBER", noTarget, 1, 1, optional},
	"aborts":      {"aborts = KEY when COND", noTarget, 1, 1, optional},
	"resets":      {"resets = UNIT when COND", noTarget, 0, 1, optional},
	"done":        {"done when COND", noTarget, 0, 0, required},
	"buffer":      {"buffer BUFFER = ADDRESS, KEY, LENGTH", allBuffers, 3, 3, optional},
	"indirect":    {"indirect BUFFER = ADDRESS, KEY, LENGTH", dataBuffers[:2], 3, 3, optional},
	"immediate":   {"immediate BUFFER = START, LENGTH, and perhaps OFFSET", allBuffers, 2, 3, optional},
	"length":      {"length BUFFER = BYTES", dataBuffers, 1, 1, optional},
	"shifted":     {"shifted BUFFER", dataBuffers, 0, 0, optional},
	"used":        {"used BUFFER = BYTES", dataBuffers, 1, 1, optional},
	"unused":      {"unused BUFFER = BYTES", dataBuffers, 1, 1, optional},
	"credit":      {"credit FORM = NUMBER", []string{"start", "add", "window", "left", "free"}, 1, 1, optional},
	"remember":    {"remember HEADER.FIELD = NUMBER", nil, 1, 1, optional},
	"recognize":   {"recognize request when COND", []string{"request", "response"}, 0, 0, required},
	"set":         {"set FIELD = VALUE", nil, 1, 1, optional},
}

var creditFree = clauseForm{"credit free when COND", []string{"free"}, 0, 0, required}

// transactions checks those that no later file replaces. It needs the levels of the headers.
func (c *checker) transactions(files []File) {
	type declared struct {
		scope
		syntax *syntax.Transaction
	}
	var all []declared
	for _, file := range files {
		s := scope{checker: c, source: file.Source}
		for _, t := range file.Syntax.Transactions {
			s.checkName(t.Name, "a transaction")
			i := slices.IndexFunc(all, func(d declared) bool { return d.syntax.Name.Text == t.Name.Text })
			switch {
			case i < 0:
				all = append(all, declared{s, t})
			case all[i].source == s.source:
				s.fail(t.Name.Span, "first at "+s.pos(all[i].syntax.Name.Span).String(), "transaction %q is declared twice", t.Name.Text)
			default:
				all[i] = declared{s, t}
			}
		}
	}
	for _, d := range all {
		if c.problems.Full() {
			return
		}
		if slices.Contains(packetTransactions, d.syntax.Name.Text) {
			d.packetTransaction(d.syntax)
		} else {
			d.transaction(d.syntax)
		}
	}
}

func (s scope) transaction(decl *syntax.Transaction) {
	t := &schema.Transaction{Name: decl.Name.Text, Doc: decl.Doc, Pos: s.pos(decl.Name.Span), Header: s.HeaderByName[defaultEvents]}
	if s.Enums[protocolEnum] == nil || s.HeaderByName[messageHeader] == nil || t.Header == nil {
		s.fail(decl.Name.Span, "", "a transaction needs the built-in decoders")
		return
	}
	before := len(*s.problems)
	lines := slices.DeleteFunc(slices.Clone(decl.Clauses), func(line *syntax.Clause) bool { return !s.wellFormed(line) })
	has := map[string]bool{}
	for _, line := range lines {
		word := line.Word.Text
		switch {
		case has[word] && (word == "protocol" || word == "into"):
			s.fail(line.Word.Span, "", "a transaction has one %q", word)
		case word == "protocol":
			s.protocol(t, line.Target)
		case word == "into":
			s.into(t, line.Target)
		}
		has[word], has[word+" "+line.Target.Text] = true, true
	}
	for _, word := range []string{"protocol", "request", "response", "key"} {
		if !has[word] && len(lines) == len(decl.Clauses) {
			s.fail(decl.Name.Span, `add "`+clauseForms[word].usage+`"`, "transaction %s has no %s", t.Name, word)
		}
	}
	if has["recognize request"] != has["recognize response"] && len(*s.problems) == before {
		s.fail(decl.Name.Span, `write both "recognize request" and "recognize response"`, "one message alone cannot show a protocol")
	}
	for _, line := range lines {
		if word := line.Word.Text; word != "protocol" && word != "into" {
			t.Clauses = append(t.Clauses, s.clause(t, line))
		}
	}
	t.Reads = s.wireHeadersOf(t.Clauses)
	s.Transactions = append(s.Transactions, t)
}

func (s scope) wireHeadersOf(clauses []*schema.Clause) (headers []*schema.Header) {
	var named schema.Set
	for _, clause := range clauses {
		for _, e := range clause.Exprs() {
			e.NoteHeaders(&named)
		}
	}
	for _, h := range s.Headers {
		if named.Has(h) && !h.Extern {
			headers = append(headers, h)
		}
	}
	return headers
}

// wellFormed reports whether a line has the parts that its first word calls for.
func (s scope) wellFormed(line *syntax.Clause) bool {
	word, target := line.Word.Text, line.Target.Text
	form, exists := clauseForms[word]
	if word == "credit" && target == "free" {
		form = creditFree
	}
	usage := `write "` + form.usage + `"`
	switch {
	case !exists:
		words := slices.Sorted(maps.Keys(clauseForms))
		advice := diag.Spelling(word, words).Or("it takes " + strings.Join(words, ", "))
		s.undefined(line.Word.Span, advice, "a transaction has no clause %q", word)
	case target == "" && !slices.Contains(form.targets, ""):
		s.fail(line.Word.Span, usage, "a name must follow %q", word)
	case form.targets != nil && !slices.Contains(form.targets, target):
		advice := diag.Advice{Hint: usage}
		if names := slices.DeleteFunc(slices.Clone(form.targets), func(name string) bool { return name == "" }); len(names) > 0 {
			advice = diag.Spelling(target, names).Or(listed("it takes", names))
		}
		s.undefined(line.Target.Span, advice, "%q cannot follow %q", target, word)
	case len(line.Values) < form.least, len(line.Values) > form.most:
		s.fail(line.Word.Span, usage, "%q has the wrong number of values", word)
	case form.when == required && line.When == nil:
		s.fail(line.Word.Span, usage, "%q needs a condition", word)
	case form.when == refused && line.When != nil:
		s.fail(line.When.Span, usage, "%q takes no condition", word)
	default:
		return true
	}
	return false
}

func (s scope) protocol(t *schema.Transaction, name syntax.Word) {
	enum := s.Enums[protocolEnum]
	value, ok := enum.Lookup(name.Text)
	if !ok || value == 0 {
		advice := diag.Spelling(name.Text, memberNames(enum)).Or("add it to that enum, with a value from 0x100 up")
		s.undefined(name.Span, advice, "enum %s has no protocol %q", protocolEnum, name.Text)
		return
	}
	t.Protocol = value
	for _, other := range s.Transactions {
		if other.Protocol == value {
			s.fail(name.Span, "to replace that one, give this one its name", "%s has the transaction %s already, at %s", name.Text, other.Name, other.Pos)
		}
	}
}

func (s scope) into(t *schema.Transaction, name syntax.Word) {
	h, messages := s.HeaderByName[name.Text], s.HeaderByName[messageHeader].Level
	switch {
	case h == nil:
		s.undefined(name.Span, s.suggestHeader(name.Text), "there is no header %q", name.Text)
	case !h.Extern || h.Level == nil || h.Level.Header != h || !h.Level.Paired || !h.Level.Encloses(messages):
		hint := "declare it as: extern header " + h.Name + " level NAME contains message paired { … }"
		s.fail(name.Span, hint, "%s cannot hold a transaction", h.Name)
	default:
		t.Header = h
	}
}

func (s scope) clause(t *schema.Transaction, line *syntax.Clause) *schema.Clause {
	word := line.Word.Text
	c := &schema.Clause{Name: word, Pos: s.pos(line.Word.Span), When: s.condition(line.When)}
	var hint *schema.Type
	switch word {
	case "set":
		c.Field = s.settable(t.Header, line.Target.Text, line.Target.Span)
	case "remember":
		c.Field = s.remembered(line.Target)
	case "expire":
		hint = &durationType
	default:
		c.Name = strings.TrimSpace(word + " " + line.Target.Text)
	}
	if c.Field != nil {
		hint = &c.Field.Type
	}
	for _, value := range line.Values {
		c.Pos.End = value.End
		switch {
		case c.Field == nil && (word == "set" || word == "remember"):
		case hint == nil || hint.Kind != schema.Text:
			c.Values = append(c.Values, s.clauseNumber(value, hint))
		case value.Kind == syntax.String:
			c.Template = s.template(diag.Span{Start: value.Start + 1, End: value.End - 1})
		default:
			s.fail(value.Span, `write a template, such as "{cdb.opcode}"`, "%s is text", c.Field.FullName())
		}
	}
	s.stage(t, c, word)
	return c
}

// clauseNumber refuses a time with no unit: "expire = 10" would give up every request after 10 ns.
func (s scope) clauseNumber(value *syntax.Expr, hint *schema.Type) *schema.Expr {
	x := s.integer(value, hint)
	isTime := hint != nil && hint.Kind == schema.Duration
	if isTime && x.Type.Kind == schema.Int && x.Op == schema.Const && x.Num != 0 {
		return s.lacksUnit(value.Span)
	}
	return x
}

func (s scope) settable(h *schema.Header, name string, span diag.Span) *schema.Field {
	f := h.ByName[name]
	switch {
	case f == nil:
		s.noField(h, name, span)
	case f.Computed() || f.Type.Array || !f.Type.Numeric() && f.Type.Kind != schema.Text:
		s.fail(span, "name a field that is one number, or text", "%s cannot be set", f.FullName())
	default:
		return f
	}
	return nil
}

func (s scope) remembered(name syntax.Word) *schema.Field {
	headerName, fieldName, _ := strings.Cut(name.Text, ".")
	h := s.HeaderByName[headerName]
	if h == nil {
		s.undefined(name.Span, s.suggestHeader(headerName), "there is no header %q", headerName)
		return nil
	}
	if messages := s.HeaderByName[messageHeader]; !h.Extern || h.Level != messages.Level || h == messages {
		s.fail(name.Span, "declare one of your own: extern header NAME level message { … }", "%s cannot hold what a connection remembers", h.Name)
		return nil
	}
	f := s.settable(h, fieldName, name.Span)
	if f != nil && !f.Type.Numeric() {
		s.fail(name.Span, "", "only a number can be remembered")
		return nil
	}
	return f
}

// stage decides what a clause is evaluated on, and checks that this has its fields.
func (s scope) stage(t *schema.Transaction, c *schema.Clause, word string) {
	exprs := c.Exprs()
	if word == "set" || word == "indirect" {
		c.Stage = schema.OnEvent
		LevelOf(s.Schema, t.Header.Level, s.problems, exprs...)
		return
	}
	learns := word == "remember" || c.Name == "credit start" || c.Name == "credit window"
	messages := s.HeaderByName[messageHeader].Level
	inFrame, inMessage := false, false
	for _, root := range exprs {
		root.Visit(func(e *schema.Expr) {
			if e.Ref == nil || e.Ref.Header.Level == nil {
				return
			}
			switch h := e.Ref.Header; {
			case e.Ref.Side == schema.Either && messages.Encloses(h.Level):
				inMessage = inMessage || h.Level == messages
				inFrame = inFrame || !h.Extern
			case word == "remember" && t.Header.Level.Encloses(h.Level):
				c.Stage = schema.OnEvent
			default:
				s.fail(e.Pos.Span, `only "set" and "remember" see the whole transaction`, "%q looks at one message, which has no %s", word, e.Pos.Text())
			}
		})
	}
	if learns && inFrame && !inMessage && c.Stage != schema.OnEvent {
		c.Stage = schema.OnHandshake
	}
}
