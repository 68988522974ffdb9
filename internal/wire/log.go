package wire

import "github.com/seedsweep/seedsweep/internal/model"

type tag uint8

const (
	tagFailure tag = iota
	tagStack
	tagFrame
	tagSkip
	tagWorkload
	tagRefused
	tagNote
	tagFault
	tagVariable
	tagChecks
	tagGoal
	tagSign
	tagCoverage
	tagProfile
	tagStart
	tagTie
	tagRank
	tagUnused
	tagPlace
	tagAsked
	tagStep
	tagException
	tagAmend
	tagEvent
	tagPacket
	tagFile
	tagExtent
	tagError
	tagTest
	tagSubtest
	tagProgram
	tagLacks
	tagChanged
	tagSummary
	tagExit
)

const (
	// maxText cuts a string of a record, so that a record's size has a bound.
	maxText = 64 << 10
	// bulkLimit is where events and steps stop being logged, to leave room for the verdict.
	bulkLimit = logSize - 64<<20
)

// A Log writes a Region's log. It never allocates, so a signal handler or a dying runtime may use it.
type Log struct {
	region     Region
	truncated  bool
	exceptions int
}

// NewLog returns a writer of the region's log.
func NewLog(r Region) Log { return Log{region: r} }

// Roomy tells whether another run should be started in this log.
func (l *Log) Roomy() bool { return l.region.Header().logUsed < 16<<20 }

// Used returns the log's length.
func (l *Log) Used() int64 { return l.region.Header().logUsed }

// Repeat logs again what lies between two earlier lengths.
func (l *Log) Repeat(from, to int64) {
	h := l.region.Header()
	h.logUsed += int64(copy(l.region[logOffset+h.logUsed:], l.region[logOffset+from:logOffset+to]))
}

func (l *Log) begin(t tag) encoder {
	e := encoder{buf: l.region[logOffset+l.region.Header().logUsed:][:0]}
	e.uint(uint64(t))
	return e
}

func (l *Log) commit(e encoder, limit int64) {
	h := l.region.Header()
	if used := h.logUsed + int64(len(e.buf)); used <= limit {
		h.logUsed = used
	} else {
		l.truncated = true
	}
}

func (l *Log) end(e encoder) { l.commit(e, logSize-1<<20) }

func (e *encoder) text(s string) { e.string(s[:min(len(s), maxText)]) }

func (l *Log) texts(t tag, texts ...string) {
	e := l.begin(t)
	for _, s := range texts {
		e.text(s)
	}
	l.end(e)
}

// Failure starts a failure, whose stacks are left out. A later one goes into Result.Later.
func (l *Log) Failure(f model.Failure, later bool) {
	e := l.begin(tagFailure)
	e.bool(later)
	e.bool(f.Overflow)
	for _, s := range [...]string{string(f.Kind), f.Name, f.Subtest, f.Message} {
		e.text(s)
	}
	l.end(e)
}

// Stack adds a stack to the last failure. Its frames are left out. One that Holds goes into the HeldBy of the last.
func (l *Log) Stack(s model.Stack) {
	e := l.begin(tagStack)
	e.text(s.Goroutine)
	e.text(s.Node)
	e.text(s.State)
	e.uint(uint64(s.Activity))
	e.bool(s.Stuck)
	l.end(e)
}

// Frame adds a frame to the last stack.
func (l *Log) Frame(function, file string, line int) {
	e := l.begin(tagFrame)
	e.text(function)
	e.text(file)
	e.int(int64(line))
	l.end(e)
}

// Skip says that the test skipped itself.
func (l *Log) Skip(reason string) { l.texts(tagSkip, reason) }

// Refused adds to Result.Refused.
func (l *Log) Refused(call string) { l.texts(tagRefused, call) }

// Note adds to Result.Notes.
func (l *Log) Note(text string) { l.texts(tagNote, text) }

// Error sets Result.Error, which is the texts joined.
func (l *Log) Error(prefix, text string) { l.texts(tagError, prefix, text) }

// Test names a top-level test of the binary. Only the boot logs these.
func (l *Log) Test(name string) { l.texts(tagTest, name) }

// Subtest adds to Result.Subtests.
func (l *Log) Subtest(name string) { l.texts(tagSubtest, name) }

// Program adds to Result.Programs.
func (l *Log) Program(pkg string) { l.texts(tagProgram, pkg) }

// Lacks adds to Result.Lacks.
func (l *Log) Lacks(pkg string) { l.texts(tagLacks, pkg) }

// Workload adds to Result.Workloads.
func (l *Log) Workload(w Workload) {
	e := l.begin(tagWorkload)
	e.text(w.Test)
	e.int(int64(len(w.Expect)))
	for _, text := range w.Expect {
		e.text(text)
	}
	l.end(e)
}

// Fault adds n to a fault's count.
func (l *Log) Fault(name string, n int64) { l.count(tagFault, name, n) }

// Asked adds to Result.Asked.
func (l *Log) Asked(name string, chances int64) { l.count(tagAsked, name, chances) }

// Changed adds to Result.Changed.
func (l *Log) Changed(symbol int) {
	e := l.begin(tagChanged)
	e.int(int64(symbol))
	l.end(e)
}

// Start adds to Result.Starts.
func (l *Log) Start(s model.Start) { l.count(tagStart, s.Call, int64(s.At)) }

// Tie adds to Result.Ties.
func (l *Log) Tie(t model.Tie) {
	e := l.begin(tagTie)
	e.ints(int64(t.Step), int64(t.To), t.Count, int64(t.From), t.Through)
	e.text(t.Node)
	e.text(t.File)
	l.commit(e, bulkLimit)
}

// Rank adds to Result.Ranks.
func (l *Log) Rank(r model.Rank) {
	e := l.begin(tagRank)
	e.ints(int64(r.Step), r.Busiest)
	l.commit(e, bulkLimit)
}

func (l *Log) count(t tag, name string, n int64) {
	e := l.begin(t)
	e.text(name)
	e.int(n)
	l.end(e)
}

// Unused adds to Result.Unused.
func (l *Log) Unused(text string) { l.texts(tagUnused, text) }

// Place adds to Result.Places.
func (l *Log) Place(name string) { l.texts(tagPlace, name) }

// Variable adds to Result.Variables.
func (l *Log) Variable(name string) { l.texts(tagVariable, name) }

// Checks adds to Result.Checks.
func (l *Log) Checks(c Checks) {
	e := l.begin(tagChecks)
	e.text(c.Invariant)
	e.int(c.Made)
	e.int(c.Missed)
	l.end(e)
}

// Goal adds to Result.Goals.
func (l *Log) Goal(g Goal) {
	e := l.begin(tagGoal)
	e.uint(uint64(g.Kind))
	e.text(g.Name)
	e.bool(g.Hit)
	e.int(g.Value)
	e.uint(g.Draws)
	l.commit(e, bulkLimit)
}

// Sign adds to Result.Signs.
func (l *Log) Sign(sign uint64) {
	e := l.begin(tagSign)
	e.uint(sign)
	l.commit(e, bulkLimit)
}

// Coverage adds the counters of one process to Result.Edges and Result.Blocks.
func (l *Log) Coverage(program string, edges []byte, blocks []uint32) {
	e := l.begin(tagCoverage)
	e.text(program)
	encodeCounters(&e, edges)
	encodeCounters(&e, blocks)
	l.end(e)
}

// encodeCounters writes each counter that is not zero after its distance from the last, and then a zero.
func encodeCounters[T byte | uint32](e *encoder, counters []T) {
	last := -1
	for i, value := range counters {
		if value != 0 {
			e.uint(uint64(i - last))
			e.uint(uint64(value))
			last = i
		}
	}
	e.uint(0)
}

// Profile sets Result.Profile.
func (l *Log) Profile(text string) {
	e := l.begin(tagProfile)
	e.string(text)
	l.end(e)
}

// Step adds to Result.Script.
func (l *Log) Step(s model.Step) {
	e := l.begin(tagStep)
	e.step(s)
	l.commit(e, bulkLimit)
}

// WantsException tells whether there are still few enough for a shrinker to use.
func (l *Log) WantsException() bool { return l.exceptions < 20_000 }

// Exception adds to Result.Exceptions.
func (l *Log) Exception(x model.Exception) {
	l.exceptions++
	e := l.begin(tagException)
	e.exception(x)
	l.commit(e, bulkLimit)
}

// Amend adds values and damage to the action that was logged as step number step, counting from zero.
func (l *Log) Amend(step int, values []model.Value, damage []model.Damage) {
	e := l.begin(tagAmend)
	e.int(int64(step))
	e.values(values)
	e.damages(damage)
	l.commit(e, bulkLimit)
}

// SetWindow has every process of the run log only the events of a stretch of time.
func (l *Log) SetWindow(w Window) { l.region.Header().window = w }

// Event adds to Result.Events.
func (l *Log) Event(event *model.Event) {
	if !l.region.Header().window.Has(event.Time) {
		return
	}
	e := l.begin(tagEvent)
	e.int(int64(event.Seq))
	e.int(int64(event.Time))
	e.text(event.Kind)
	e.text(event.Node)
	e.uint(event.Fingerprint)
	e.uint(event.Draws)
	e.int(int64(len(event.Details)))
	for _, d := range event.Details {
		e.text(d.Key)
		e.text(d.Value)
	}
	l.commit(e, bulkLimit)
}

// Summary is the last thing that a run logs.
func (l *Log) Summary(s Summary) {
	e := l.begin(tagSummary)
	for _, v := range [...]uint64{s.Fingerprint, s.Draws, s.Points, uint64(s.Elapsed), s.Lags} {
		e.uint(v)
	}
	e.bool(s.ByHand)
	e.bool(s.SharedDeath)
	e.bool(s.FastForwarded)
	e.bool(l.truncated)
	l.commit(e, logSize)
}

// Exit closes a run's part of the log with its wait status. The run's parent logs it.
func (l *Log) Exit(status uint32) {
	e := l.begin(tagExit)
	e.uint(uint64(status))
	l.commit(e, logSize)
}
