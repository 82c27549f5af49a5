package trace_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/ibscript/ibscript/hw"
	"github.com/ibscript/ibscript/internal/testenv"
	"github.com/ibscript/ibscript/lang"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/stdlib"
	"github.com/ibscript/ibscript/trace"
)

const everyThird = `rule("each", "Every third").never("frame.number % " + str(param("n", 3)) + " == 0")`

func compiled(e *runtime.Engine, options runtime.Options, text string) *runtime.Script {
	return must(e.CompileSource(options, lang.Plain("each.star", text)))
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// cachedRun indexes a capture and keeps that in a cache.
func cachedRun(t *testing.T, cache *trace.Cache, path string, others ...runtime.Consumer) (trace.Key, *trace.Trace) {
	t.Helper()
	script := compiled(engine, runtime.Options{}, everyThird)
	key := must(trace.NewKey(path, script))
	read := indexed(t, open(t, path), browse, append(others, script.Verifier(runtime.RunOptions{}))...)
	succeed(t, cache.Save(key, read, map[string][]byte{"result": {0, 0xff}}))
	return key, read
}

func isCached(cache *trace.Cache, key trace.Key) bool {
	loaded, err := cache.Load(key)
	if err == nil {
		loaded.Close()
	}
	return !errors.Is(err, trace.ErrNotCached)
}

func entries(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*.index"))) }

func TestACachedIndexGivesWhatAScanShows(t *testing.T) {
	testenv.Long(t)
	plain, packed := busy(t, 9000), filepath.Join(t.TempDir(), "packed.gz")
	var file bytes.Buffer
	zip := gzip.NewWriter(&file)
	must(zip.Write(must(os.ReadFile(plain))))
	succeed(t, errors.Join(zip.Close(), os.WriteFile(packed, file.Bytes(), 0o600)))

	dir := filepath.Join(t.TempDir(), "cache")
	cache := must(trace.OpenCache(dir, 0))
	for _, path := range []string{"testdata/demo.pcap", plain, packed} {
		var want scan
		key, first := cachedRun(t, cache, path, &want)
		loaded := must(cache.Load(key))
		read := loaded.Trace
		compare(t, read, &want)
		findings := must(must(read.ListFindings(nil)).Range(0, math.MaxInt))
		if len(findings) != read.Len()/3 || findings[0].Rule != "each" || !bytes.Equal(loaded.Attachments["result"], []byte{0, 0xff}) {
			t.Errorf("%s: %d findings, and the attachments %v", path, len(findings), loaded.Attachments)
		}
		q := trace.Query{Filter: condition(read, "bth.psn % 2 == 0"), Conversation: new(must(read.Conversation(3)))}
		if got := slices.Collect(searched(t, read, q).All()); len(got) == 0 || !slices.Equal(got, slices.Collect(searched(t, first, q).All())) {
			t.Errorf("%s: a search finds %d", path, len(got))
		}
		loaded.Close()
	}
	for _, path := range append(entries(dir), dir) {
		if mode := must(os.Stat(path)).Mode(); mode&0o077 != 0 && goruntime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}
}

func TestAKeyChangesWithAllThatTheIndexDependsOn(t *testing.T) {
	cache, path := must(trace.OpenCache(t.TempDir(), 0)), busy(t, 100)
	cachedRun(t, cache, path)
	with := func(o stdlib.Options) *runtime.Script {
		return compiled(must(stdlib.NewEngine(o)), runtime.Options{}, everyThird)
	}
	same := with(stdlib.Options{})
	if !isCached(cache, must(trace.NewKey(path, same))) {
		t.Fatal("the same script in another engine has another key")
	}
	for name, script := range map[string]*runtime.Script{
		"text":      compiled(engine, runtime.Options{}, everyThird+"\n# more"),
		"parameter": compiled(engine, runtime.Options{Params: map[string]string{"n": "4"}}, everyThird),
		"waiver":    compiled(engine, runtime.Options{Waivers: []runtime.Waiver{{Pattern: "each", Reason: "known"}}}, everyThird),
		"decoder":   with(stdlib.Options{Decoders: []lang.Source{{Name: "mine.dec", Text: "const mine = 1"}}}),
		"port":      with(stdlib.Options{RoCEPort: 5000}),
		"statement": with(stdlib.Options{Capture: stdlib.Capture{Lossless: new(true)}}),
	} {
		if isCached(cache, must(trace.NewKey(path, script))) {
			t.Errorf("the key does not cover the %s", name)
		}
	}
	if isCached(cache, must(trace.NewKey(path, same, "extra"))) {
		t.Error("the key does not cover what is extra")
	}
	data, then := must(os.ReadFile(path)), must(os.Stat(path)).ModTime()
	data[len(data)/2]++
	succeed(t, errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, then, then)))
	if isCached(cache, must(trace.NewKey(path, same))) {
		t.Error("the key does not cover the capture's bytes")
	}
	for _, path := range []string{"-", t.TempDir()} {
		if _, err := trace.NewKey(path, same); !errors.Is(err, trace.ErrNotCached) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestADamagedEntryIsDropped(t *testing.T) {
	dir := t.TempDir()
	cache := must(trace.OpenCache(dir, 0))
	key, _ := cachedRun(t, cache, "testdata/demo.pcap")
	path := entries(dir)[0]
	whole := must(os.ReadFile(path))
	for at := 0; at < len(whole); at += 37 {
		flipped := slices.Clone(whole)
		flipped[len(whole)-1-at] ^= 0x10
		for _, data := range [][]byte{whole[:at], flipped} {
			succeed(t, os.WriteFile(path, data, 0o600))
			if isCached(cache, key) || len(entries(dir)) != 0 {
				t.Fatalf("damage at byte %d was not noticed", at)
			}
		}
	}
}

func TestACacheKeepsToItsLimit(t *testing.T) {
	dir := t.TempDir()
	// The size of a small index depends on when its snapshots fell. Padding makes the entries alike.
	padding := map[string][]byte{"padding": make([]byte, 256<<10)}
	must(rand.NewChaCha8([32]byte{}).Read(padding["padding"]))
	save := func(cache *trace.Cache) (trace.Key, *trace.Trace) {
		key, read := cachedRun(t, must(trace.OpenCache(t.TempDir(), 0)), busy(t, 100))
		succeed(t, cache.Save(key, read, padding))
		return key, read
	}
	oldest, read := save(must(trace.OpenCache(dir, 0)))
	size := must(os.Stat(entries(dir)[0])).Size()
	other := filepath.Join(dir, "notes.index")
	succeed(t, errors.Join(os.WriteFile(other, nil, 0o600), os.Chtimes(other, time.Unix(1, 0), time.Unix(1, 0))))

	cache := must(trace.OpenCache(dir, size*5/2))
	unused, _ := save(cache)
	for _, path := range entries(dir) {
		succeed(t, os.Chtimes(path, time.Time{}, must(os.Stat(path)).ModTime().Add(-time.Hour)))
	}
	held := must(cache.Load(oldest))
	defer held.Close()
	newest, _ := save(cache)
	if !isCached(cache, oldest) || isCached(cache, unused) || !isCached(cache, newest) || !slices.Contains(entries(dir), other) {
		t.Errorf("the wrong one was dropped, which leaves %v", entries(dir))
	}
	if err := must(trace.OpenCache(dir, size/2)).Save(oldest, read, padding); err == nil || len(entries(dir)) != 3 {
		t.Errorf("an index above the limit gives %v, and leaves %v", err, entries(dir))
	}
}

func TestConcurrentUsersShareACache(t *testing.T) {
	dir := t.TempDir()
	key, read := cachedRun(t, must(trace.OpenCache(dir, 0)), busy(t, 100))
	var users sync.WaitGroup
	for range 4 {
		users.Go(func() {
			cache := must(trace.OpenCache(dir, 0))
			for range 3 {
				loaded := must(cache.Load(key))
				err := cache.Save(key, read, nil)
				if err != nil || must(loaded.Trace.Packet(100)).Frame.Number != 100 {
					t.Errorf("an entry that was replaced cannot be read: %v", err)
				}
				loaded.Close()
			}
		})
	}
	users.Wait()
}

func TestAnInterruptedRunIsNotCached(t *testing.T) {
	script, capture := compiled(engine, runtime.Options{}, everyThird), open(t, "testdata/demo.pcap")
	index := trace.NewIndex(capture, browse)
	defer index.Close()
	ctx, cancel := context.WithCancel(t.Context())
	interrupt := runtime.Query{}.Visitor(func(*lang.Packet) error {
		cancel()
		time.Sleep(20 * time.Millisecond)
		return nil
	})
	must(engine.Run(ctx, capture, script.Verifier(runtime.RunOptions{}), index, interrupt))
	if must(trace.OpenCache(t.TempDir(), 0)).Save(must(trace.NewKey("testdata/demo.pcap", script)), must(index.Trace()), nil) == nil {
		t.Error("it was saved")
	}
}

func TestACachedDumpStaysADump(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run.hex")
	succeed(t, os.WriteFile(path, []byte("10 tx 0400ffff0000001180000100dexxbeef\n"), 0o600))
	cache := must(trace.OpenCache(t.TempDir(), 0))
	key, _ := cachedRun(t, cache, path)
	loaded := must(cache.Load(key))
	defer loaded.Close()
	if frame := must(loaded.Trace.Event("packet", 0)).Frame; frame.Unknown == nil || frame.Unknown.Next(0) != 13 {
		t.Errorf("the unknown byte is forgotten: %+v", frame)
	}
	otherwise := hw.OneFile(path)
	otherwise.Dump.ICRC = new(true)
	if isCached(cache, must(trace.NewSeriesKey(otherwise, compiled(engine, runtime.Options{}, everyThird)))) {
		t.Error("the index is also taken for the dump as other options read it")
	}
}
