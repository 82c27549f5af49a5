package stdlib_test

import (
	"bytes"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
)

// correction is a user's copy of a built-in decoder, with one piece of it replaced.
type correction struct{ file, from, to string }

func (c correction) options(t *testing.T) stdlib.Options {
	t.Helper()
	for _, source := range stdlib.Decoders() {
		if path.Base(source.Name) == c.file && strings.Contains(source.Text, c.from) {
			return stdlib.Options{Decoders: []lang.Source{{Name: "mine.dec", Text: strings.Replace(source.Text, c.from, c.to, 1)}}}
		}
	}
	t.Fatalf("%s has no %q", c.file, c.from)
	return stdlib.Options{}
}

func TestACorrectedDecoderReachesTheTransactions(t *testing.T) {
	get := datagram{class: 4, method: 1, attr: 0x12}
	got := datagram{class: 4, method: 0x81, attr: 0x12, back: true}
	later := datagram{class: 7, method: 3, attr: 0x14, at: time.Minute}
	mads := func(datagrams ...datagram) func() hw.Source {
		return func() hw.Source { return hw.Frames(framesOf(datagrams...)) }
	}
	log := func() hw.Source {
		const place = "[1][0x01 0x10] -> (a.cpp,1,f): "
		return must(hw.NewReader(strings.NewReader("[May 02 01:00:00 000000]" + place + "Send MAD with TID=1\n" +
			"[May 02 01:00:00 000001]" + place + "Receive MAD with TID=257\n")))
	}
	otherTID := func(d *datagram) { d.tid = 1 << 40 }
	vendor := datagram{class: 0x30, method: 0x81, back: true, kind: 1, flags: 6, segment: 1, length: 220}
	for name, c := range map[string]struct {
		correction
		source              func() hw.Source
		value, before, want string
	}{
		"a shorter TID": {
			correction{"mad.dec", "tid u64", "_ u32\ntid u32"},
			mads(get, got.with(otherTID)), "response_frame", "None 2", "2",
		},
		"a computed TID": {
			correction{"mad.dec", "tid u64", "whole u64\nlet tid = whole % 0x10000"},
			mads(get, got.with(otherTID)), "response_frame", "None 2", "2",
		},
		"a longer class header": {
			correction{"mad.dec", "class_header bytes[16]", "class_header bytes[24]"},
			mads(vendor), "data and len(p.txn.data)", "216", "208",
		},
		"a longer path": {
			correction{"smp.dec", "u8[min(mad.hop_count, 63) + 1]", "u8[min(mad.hop_count, 62) + 2]"},
			mads(datagram{class: 0x81, method: 1, port: 7}), "responder.split()[1]", "0,7", "0,7,0",
		},
		"another unit of record size": {
			correction{"sa.dec", "attr_offset     u16 ", "words u16\nlet attr_offset = 3 * words"},
			mads(tableSegment(1), tableSegment(2), tableSegment(3)), "records", "51", "17",
		},
		"another key": {
			correction{"txn.dec", "key = mad.tid", "key = mad.tid & 0xffffffff"},
			mads(get, got.with(otherTID)), "response_frame", "None 2", "2",
		},
		"a longer wait": {
			correction{"txn.dec", "expire = 10s", "expire = 90s"},
			mads(get, got, get, later), "answered", "1 0", "1 None",
		},
		"a Send that asks": {
			correction{"txn.dec", "{REQ, DREQ,", "{RTU, REQ, DREQ,"},
			mads(later), "request_frame", "", "1",
		},
		"another key in a log": {
			correction{"txn.dec", "key = log.tid", "key = log.tid & 0xff"},
			log, "response_frame", "None 2", "2",
		},
	} {
		list := func(e *runtime.Engine) string {
			text := `seen = {}
def note(p):
    seen[p.txn.first_frame] = str(p.txn.` + c.value + `)
on("txn", note)
on_finish(lambda: print(" ".join([seen[frame] for frame in sorted(seen)])))`
			var out bytes.Buffer
			script := must(e.CompileSource(runtime.Options{}, lang.Source{Name: "t.star", Text: text}))
			must(script.Verify(t.Context(), c.source(), runtime.RunOptions{Output: &out}))
			return strings.TrimSpace(out.String())
		}
		before, after := list(engine()), list(must(stdlib.NewEngine(c.options(t))))
		if before != c.before || after != c.want {
			t.Errorf("%s: %q became %q, want %q and %q", name, before, after, c.before, c.want)
		}
	}
}

func TestAMistakeInATransactionOfPacketsIsPlaced(t *testing.T) {
	const whole = "transaction mad {\ninto txn\nkey = mad.tid\nrequest when !mad.response\nresponse when mad.response\n"
	for text, want := range map[string]string{
		whole + "credit left = 1\n}":           "mine.dec:6:1: error: transaction mad takes only",
		whole + "part when rc.first\n}":        `mine.dec:6:11: error: "part" looks at the bytes of one packet`,
		whole + "part when txn.retries > 0\n}": `mine.dec:6:11: error: "part" looks at the bytes of one packet`,
		"transaction ibdiagnet {\ninto txn\n}": "mine.dec:1:13: error: transaction ibdiagnet has no request",
	} {
		_, err := stdlib.NewEngine(stdlib.Options{Decoders: []lang.Source{{Name: "mine.dec", Text: text}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v, want %s", text, err, want)
		}
	}
}
