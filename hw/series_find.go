package hw

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Finding rotated files. A wrong join hides faults or invents them, so it takes two kinds of evidence. The names must
// be those that a capture program gives, which "run1.pcap" is not. And at each seam the contents must fit: the same
// link, and times that go on, after a silence that the rest of the evidence makes believable.

// Joining says which files [FindSeries] joins.
type Joining int

// The ways of joining.
const (
	// JoinRotated joins files that are numbered as dumpcap, editcap and tcpdump number them, and whose times follow on.
	JoinRotated Joining = iota
	// JoinAll joins all files, in the order of their first frames.
	JoinAll
	// JoinNone leaves each file by itself.
	JoinNone
)

// The silence that a seam may have, by how sure it is that a program made it.
const (
	sureSilence, likelySilence, doubtfulSilence = 1800 * second, 60 * second, second
	// tcpdumpUnit is what -C counts in.
	tcpdumpUnit = 1_000_000
)

// candidate is a file that may be part of a series.
type candidate struct {
	path  string
	given int // its place among the paths
	numberedName
	outline
}

// FindSeries sorts files into traces, which keep the order in which their files were first given.
// It reads the ends of files whose names suggest a series. One that cannot be read gives its error when it is opened.
func FindSeries(paths []string, joining Joining) []Series {
	var runs [][]*candidate
	families := map[string][]*candidate{}
	seen := map[numberedName]bool{}
	for i, path := range paths {
		c := &candidate{path: path, given: i, numberedName: parseName(path)}
		// A file that is given again, or beside its compressed copy, is judged again.
		if joining == JoinNone || joining == JoinRotated && seen[c.numberedName] {
			runs = append(runs, []*candidate{c})
			continue
		}
		seen[c.numberedName] = true
		families[c.pattern] = append(families[c.pattern], c)
	}
	missing := map[*candidate]int{}
	for _, pattern := range slices.Sorted(maps.Keys(families)) {
		files := families[pattern]
		if len(files) == 1 && joining != JoinAll {
			runs = append(runs, files)
			continue
		}
		runs = append(runs, newFamily(files).split(missing)...)
	}
	slices.SortFunc(runs, func(a, b []*candidate) int { return firstGiven(a) - firstGiven(b) })
	if joining == JoinAll && len(runs) > 1 {
		runs = [][]*candidate{joinAll(runs, missing)}
	}
	return nameSeries(runs, missing)
}

func firstGiven(run []*candidate) int {
	return slices.MinFunc(run, func(a, b *candidate) int { return a.given - b.given }).given
}

// joinAll puts runs in the order of their first frames. Numbers that are skipped between them are still missing files.
func joinAll(runs [][]*candidate, missing map[*candidate]int) []*candidate {
	start := func(run []*candidate) int64 {
		at := slices.IndexFunc(run, func(c *candidate) bool { return c.frames > 0 })
		if at < 0 {
			return 0
		}
		return run[at].first()
	}
	slices.SortStableFunc(runs, func(a, b []*candidate) int { return cmp.Compare(start(a), start(b)) })
	for i := 1; i < len(runs); i++ {
		before, c := runs[i-1][len(runs[i-1])-1], runs[i][0]
		if c.pattern == before.pattern {
			missing[c] = max(c.number-before.number-1, 0)
		}
	}
	return slices.Concat(runs...)
}

// nameSeries names a series by its pattern, which is the same in the next run of a test, if no other trace has that too.
func nameSeries(runs [][]*candidate, missing map[*candidate]int) []Series {
	uses := map[string]int{}
	for _, run := range runs {
		uses[run[0].pattern]++
	}
	all := make([]Series, len(runs))
	for i, run := range runs {
		first := run[0]
		all[i].Name = first.path
		isMixed := slices.ContainsFunc(run, func(c *candidate) bool { return c.pattern != first.pattern })
		if len(run) > 1 && uses[first.pattern] == 1 && !isMixed {
			all[i].Name = first.pattern
		}
		for _, c := range run {
			all[i].Files = append(all[i].Files, SeriesFile{Path: c.path, Missing: missing[c]})
		}
	}
	return all
}

// family is the files whose names have one pattern. They may come from several runs of the capture program.
type family struct {
	files []*candidate
	// cycle is the number at which the numbers go round, or 0.
	cycle int
	// The most that any file has.
	size, span, silence, stepBack int64
	frames, largest               int
	// isFull tests for the number of frames, or the size, that most files have. A program's files have one, and separate captures none.
	isFull func(*candidate) bool
}

func newFamily(files []*candidate) *family {
	f := &family{files: files}
	for _, c := range files {
		c.outline = outlineOf(c.path)
		f.size, f.frames, f.largest = max(f.size, c.size), max(f.frames, c.frames), max(f.largest, c.largest)
		f.silence, f.stepBack = max(f.silence, c.silence), max(f.stepBack, c.stepBack)
		if c.frames > 0 {
			f.span = max(f.span, c.last()-c.first())
		}
	}
	f.isFull = f.commonLimit()
	slices.SortStableFunc(files, byNumber)
	if f.isDated() {
		f.orderDated()
	} else {
		f.orderRing()
	}
	return f
}

func (f *family) isDated() bool { return f.files[0].date != "" }

// orderDated goes by the dates where the numbers have begun again. Elsewhere a date may step back, as local time does.
func (f *family) orderDated() {
	f.cycle = numberCycle
	again := f.files[len(f.files)-1].number-f.files[0].number > numberCycle/2
	for i := 1; i < len(f.files); i++ {
		again = again || f.files[i].number == f.files[i-1].number
	}
	if again {
		slices.SortStableFunc(f.files, byDate)
	}
}

// orderRing starts the files of tcpdump -W at the oldest. Their numbers have one width.
func (f *family) orderRing() {
	width := len(f.files[0].digits)
	if slices.ContainsFunc(f.files, func(c *candidate) bool { return len(c.digits) != width }) {
		return
	}
	f.cycle = f.files[len(f.files)-1].number + 1
	oldest, furthest := 0, int64(0)
	var before *candidate
	for i, c := range f.files {
		if c.frames == 0 {
			continue
		}
		if before != nil && before.first()-c.first() > furthest {
			oldest, furthest = i, before.first()-c.first()
		}
		before = c
	}
	// In a ring, the highest number is older than the lowest.
	if lowest := f.files[0]; oldest > 0 && (lowest.frames == 0 || before.first() < lowest.first()) {
		f.files = slices.Concat(f.files[oldest:], f.files[:oldest])
	}
}

// isRotated tells tcpdump's "cap", "cap1" and "cap2" from a person's "run1" and "run2".
func (f *family) isRotated() bool {
	if f.isDated() || f.files[0].followsEnding() {
		return true
	}
	if strings.HasSuffix(f.files[0].pattern, ".*") {
		return false // logrotate's numbers go backwards
	}
	return slices.ContainsFunc(f.files, func(c *candidate) bool { return c.digits == "" || f.reachesLimit(c) })
}

// reachesLimit reports whether a file ends where tcpdump -C would end it: with the first record past a round size.
func (f *family) reachesLimit(c *candidate) bool {
	over := c.size - f.size/tcpdumpUnit*tcpdumpUnit
	return f.size >= tcpdumpUnit && over >= 0 && over <= int64(2*f.largest+usualHeaderSize)
}

// commonLimit returns the one limit, of frames or of bytes, that two thirds of the files reach. With none, no file is full.
func (f *family) commonLimit() func(*candidate) bool {
	const recordOverhead = 128 // a frame's header, and the statistics at the end of a pcapng file
	byFrames := func(c *candidate) bool { return c.whole && c.frames == f.frames }
	bySize := func(c *candidate) bool {
		return f.size-c.size <= min(int64(f.largest+recordOverhead)+f.size/100, f.size/8)
	}
	for _, reaches := range []func(*candidate) bool{byFrames, bySize} {
		full := 0
		for _, c := range f.files {
			if reaches(c) {
				full++
			}
		}
		if full >= 2 && 3*full >= 2*len(f.files) {
			return reaches
		}
	}
	return func(*candidate) bool { return false }
}

// split cuts the family at each seam that does not fit, and notes the files that are missing at the others.
func (f *family) split(missing map[*candidate]int) (runs [][]*candidate) {
	rotated := f.isRotated()
	var latest *candidate // with frames, in the current run
	unseen := 0           // files since then
	for i, c := range f.files {
		joins := rotated && i > 0 && c.joinable && f.files[i-1].joinable
		skipped := 0
		if joins {
			skipped, joins = f.skipped(f.files[i-1], c)
		}
		if joins && latest != nil && c.frames > 0 {
			joins = f.follows(latest, c, unseen+skipped)
		}
		if joins {
			runs[len(runs)-1], missing[c], unseen = append(runs[len(runs)-1], c), skipped, unseen+skipped+1
		} else {
			runs, latest = append(runs, []*candidate{c}), nil
		}
		if c.frames > 0 {
			latest, unseen = c, 0
		}
	}
	return runs
}

// skipped counts the numbers between two files, if the second can come after the first.
func (f *family) skipped(before, c *candidate) (numbers int, fits bool) {
	numbers = c.number - before.number - 1
	switch {
	case numbers >= 0:
		return numbers, true
	case f.cycle == 0 || c.number == before.number:
		return 0, false
	case f.isDated():
		return numbers + f.cycle, numbers+f.cycle < len(f.files)
	}
	// A ring goes round only from a full file. Any other is the end of an earlier run, which this one has not overwritten yet.
	limited := slices.ContainsFunc(f.files, f.reachesLimit)
	return numbers + f.cycle, !limited || f.reachesLimit(before)
}

// follows reports whether a file goes on where another ends, with some files between whose frames are not known.
func (f *family) follows(before, c *candidate, between int) bool {
	if before.link != c.link || before.port != c.port {
		return false
	}
	silence := c.first() - before.last()
	if silence < 0 {
		return f.mayStepBack(before, c)
	}
	if before.endless {
		return true
	}
	allowed := doubtfulSilence + 2*f.silence
	isSure := c.isDatedWithin(before.last(), c.first()) || f.reachesLimit(before)
	switch {
	case isSure && between == 0:
		allowed += sureSilence + f.span
	case isSure || f.isFull(before):
		allowed += likelySilence
	}
	const slack = 4 // files of one size do not last equally long
	return float64(silence) <= float64(allowed)+float64(between)*slack*float64(max(f.span, second))
}

// mayStepBack tells frames that were stored out of order from two captures of the same time.
func (f *family) mayStepBack(before, c *candidate) bool {
	back := before.last() - c.first()
	switch {
	case c.first() == before.first() && before.frames > 1:
		return false
	case back <= 2*f.stepBack && back < (before.last()-before.first())/2:
		return true
	}
	isShort := min(before.frames, c.frames) < stragglers
	return back <= second && (isShort || slices.Max(c.head) >= before.last() || slices.Min(before.tail) <= c.first())
}
