package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// patience is how long a run waits for things.
type patience struct {
	look, ask time.Duration // at first, between looks at the folder and between calls of squeue
	result    time.Duration // for the file of a job that has ended well
	silence   time.Duration // for squeue to work again
}

// NFS may show a folder as it was a minute ago, and a controller may be restarted.
var usualPatience = patience{look: 100 * time.Millisecond, ask: time.Second, result: 90 * time.Second, silence: 15 * time.Minute}

// slowestPace is how many times longer the pauses of a long run are, to spare the controller.
const slowestPace = 30

// Status counts a run's shards.
type Status struct {
	Shards, Finished, Running, Pending, Lost int
	// Reason is Slurm's for a pending shard.
	Reason string
}

// shard is the state of one part of a run.
type shard struct {
	task
	standing
	tries          int
	endedAt        time.Time // when its job was first seen to be over
	unreadable     error     // why its result file was of no use
	finished, lost bool
}

// watcher submits shards, and follows each until it has a result or is given up.
type watcher struct {
	scheduler
	Listener
	patience patience
	run      runFolder
	retries  int
	collect  func(shard int) error // takes in a result file

	shards []*shard
	losses []error
}

// watch returns an error for the shards that were lost. It leaves no job behind.
func (w *watcher) watch(ctx context.Context, count int) error {
	for number := 1; number <= count; number++ {
		w.shards = append(w.shards, &shard{task: task{shard: number}})
	}
	err := w.start(ctx, w.shards)
	if err == nil {
		err = w.follow(ctx)
	}
	if ctx.Err() != nil {
		err = nil
	}
	// Besides open shards, a try may be left whose forerunner's result came late.
	if slices.ContainsFunc(w.shards, func(s *shard) bool { return !s.finished || s.tries > 1 }) {
		cancelErr := w.cancel(ctx)
		err = errors.Join(err, cancelErr)
		if cancelErr == nil && ctx.Err() != nil {
			w.Tell("cancelled the job array")
		}
		w.look()
	}
	return errors.Join(append(w.losses, err)...)
}

// start submits shards that have had the same number of tries.
func (w *watcher) start(ctx context.Context, shards []*shard) error {
	var numbers []int
	for _, s := range shards {
		numbers = append(numbers, s.shard)
	}
	try := shards[0].tries + 1
	job, err := w.submit(ctx, numbers, try)
	if err != nil {
		return err
	}
	for _, s := range shards {
		*s = shard{task: task{job, s.shard}, standing: standing{state: "PENDING"}, tries: try}
	}
	w.Tell(fmt.Sprintf("submitted job %s_[%s]", job, ranges(numbers)))
	return nil
}

func (w *watcher) follow(ctx context.Context) error {
	begun := time.Now()
	asked, answered := begun, begun
	for {
		w.look()
		w.Progress(w.status())
		if len(w.open()) == 0 {
			return nil
		}
		pace := min(1+time.Since(begun)/(10*time.Second), slowestPace)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pace * w.patience.look):
		}
		if time.Since(asked) < pace*w.patience.ask {
			continue
		}
		tasks, err := w.queue(ctx)
		wasAnswering := answered.Equal(asked)
		asked = time.Now()
		switch {
		case ctx.Err() != nil:
		case err == nil:
			answered = asked
			w.look() // after asking, so that a job which has just ended is not taken for dead
			w.update(ctx, tasks)
		case wasAnswering:
			w.Tell(fmt.Sprintf("%v; still waiting", err))
		case asked.Sub(answered) > w.patience.silence:
			return fmt.Errorf("gave up after %s without an answer: %w", w.patience.silence, err)
		}
	}
}

func (w *watcher) open() []*shard {
	return slices.DeleteFunc(slices.Clone(w.shards), func(s *shard) bool { return s.finished || s.lost })
}

// look takes in the results that have appeared.
func (w *watcher) look() {
	present := w.run.present()
	for _, s := range w.open() {
		if present[w.run.result(s.shard)] {
			s.unreadable = w.collect(s.shard)
			s.finished = s.unreadable == nil
		}
	}
}

// update retries, or gives up, the shards whose jobs have ended without a result.
func (w *watcher) update(ctx context.Context, tasks map[task]standing) {
	again := map[int][]*shard{} // by their tries so far
	for _, s := range w.open() {
		s.standing = tasks[s.task]
		if !s.isDead(w.patience.result) {
			continue
		}
		if s.tries > w.retries {
			w.lose(s)
		} else {
			w.Tell(s.fate() + "; trying again")
			again[s.tries] = append(again[s.tries], s)
		}
	}
	for _, tries := range slices.Sorted(maps.Keys(again)) {
		if err := w.start(ctx, again[tries]); err != nil && ctx.Err() == nil {
			for _, s := range again[tries] {
				w.lose(s)
			}
			w.losses = append(w.losses, err)
		}
	}
}

func (s *shard) isDead(grace time.Duration) bool {
	if s.state != "" && s.state != "COMPLETED" {
		s.endedAt = time.Time{}
		return slices.Contains(failedStates, s.state)
	}
	if s.endedAt.IsZero() {
		s.endedAt = time.Now()
	}
	return time.Since(s.endedAt) > grace
}

func (s *shard) fate() string {
	text := fmt.Sprintf("shard %d (job %s_%d, %s) ended without a result", s.shard, s.job, s.shard, cmp.Or(s.state, "no longer listed"))
	if s.unreadable != nil {
		text += ": " + s.unreadable.Error()
	}
	return text
}

func (w *watcher) lose(s *shard) {
	s.lost = true
	w.losses = append(w.losses, fmt.Errorf("%s on try %d; %s", s.fate(), s.tries, logEnd(w.run.log(s.tries, s.shard))))
}

func (w *watcher) status() Status {
	status := Status{Shards: len(w.shards)}
	for _, s := range w.shards {
		switch {
		case s.finished:
			status.Finished++
		case s.lost:
			status.Lost++
		case s.state != "PENDING":
			status.Running++
		default:
			status.Pending++
			if status.Reason == "" && s.reason != "None" {
				status.Reason = s.reason
			}
		}
	}
	return status
}
