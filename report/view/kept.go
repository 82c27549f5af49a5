package view

import (
	"encoding/json"
	"errors"

	"github.com/ibscript/ibscript/internal/logging"
	"github.com/ibscript/ibscript/report/stats"
	"github.com/ibscript/ibscript/runtime"
	"github.com/ibscript/ibscript/trace"
)

// outcome is what the cache keeps of a run, beside its index.
type outcome struct {
	Result     *runtime.Result
	Statistics *stats.Report
	Stopped    bool
}

const outcomeName = "outcome"

// loadKept returns the reading of an earlier run, and what frees it. That is nil if the cache has none that can be used.
func (v *Viewer) loadKept(key trace.Key) (kept reading, free func()) {
	if v.options.NoCache {
		return reading{}, nil
	}
	cache, err := trace.OpenCache(v.options.CacheDir, 0)
	if err != nil {
		return reading{}, nil // keep tells of it
	}
	saved, err := cache.Load(key)
	if err != nil {
		if !errors.Is(err, trace.ErrNotCached) {
			logging.For(logging.Capture).Warn("the cached index cannot be used", "error", err)
		}
		return reading{}, nil
	}
	var o outcome
	if err := json.Unmarshal(saved.Attachments[outcomeName], &o); err != nil {
		saved.Close()
		return reading{}, nil
	}
	return reading{trace: saved.Trace, progress: 1, done: true, result: o.Result, statistics: o.Statistics, stopped: o.Stopped}, func() { saved.Close() }
}

// keep puts a run in the cache. Without that the viewer works as well, but opens no faster next time.
func (v *Viewer) keep(key trace.Key, final reading) {
	if v.options.NoCache {
		return
	}
	if err := v.save(key, final); err != nil {
		logging.For(logging.Capture).Warn("the index was not cached", "error", err)
	}
}

func (v *Viewer) save(key trace.Key, final reading) error {
	text, err := json.Marshal(outcome{final.result, final.statistics, final.stopped})
	if err != nil {
		return err
	}
	cache, err := trace.OpenCache(v.options.CacheDir, 0)
	if err != nil {
		return err
	}
	return cache.Save(key, final.trace, map[string][]byte{outcomeName: text})
}
