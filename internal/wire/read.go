package wire

import (
	"cmp"
	"slices"
	"time"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A Logged is one run's part of a log.
type Logged struct {
	Result
	// Tests is what a boot logged with Log.Test.
	Tests []string
	// Finished tells that the run logged its summary.
	Finished bool
	// Status is the wait status given to Log.Exit.
	Status uint32
	// latest is the failure that stacks belong to.
	latest *model.Failure
	// stack is the one that frames belong to.
	stack  *model.Stack
	events eventIndex
}

// ReadLog decodes the region's log. A last run that Log.Exit has not closed is included.
func ReadLog(r Region) []Logged { return DecodeLog(r.Log()) }

// Log returns what has been logged.
func (r Region) Log() []byte { return r[logOffset:][:r.Header().logUsed] }

// DecodeLog is ReadLog for what Region.Log has returned.
func DecodeLog(log []byte) []Logged {
	var runs []Logged
	d := decoder{buf: log}
	for len(d.buf) > 0 {
		run := Logged{latest: new(model.Failure), stack: new(model.Stack)}
		for len(d.buf) > 0 && d.record(&run) {
		}
		// Some steps are logged when they take effect, which is after their time.
		slices.SortStableFunc(run.Script, func(a, b model.Step) int { return cmp.Compare(model.TimeOf(a), model.TimeOf(b)) })
		run.Events = run.events.decode(log)
		run.latest, run.stack, run.events = nil, nil, nil
		runs = append(runs, run)
	}
	return runs
}

// record reads one record into run, and tells whether the run has more.
func (d *decoder) record(run *Logged) bool {
	switch tag(d.uint()) {
	case tagFailure:
		list := &run.Failures
		if d.bool() {
			list = &run.Later
		}
		*list = append(*list, model.Failure{Overflow: d.bool(), Kind: model.Kind(d.string()), Name: d.string(), Subtest: d.string(), Message: d.string()})
		run.latest = last(*list)
	case tagStack:
		stack := model.Stack{Goroutine: d.string(), Node: d.string(), State: d.string(), Activity: model.Activity(d.uint()), Stuck: d.bool()}
		list := &run.latest.Stacks
		if stack.Activity == model.Holds {
			list = &last(*list).HeldBy
		}
		*list = append(*list, stack)
		run.stack = last(*list)
	case tagFrame:
		run.stack.Frames = append(run.stack.Frames, model.Frame{Function: d.string(), File: d.string(), Line: int(d.int())})
	case tagSkip:
		run.Skipped, run.Skip = true, d.string()
	case tagWorkload:
		run.Workloads = append(run.Workloads, Workload{Test: d.string(), Expect: many(d, d.string)})
	case tagRefused:
		run.Refused = append(run.Refused, d.string())
	case tagNote:
		run.Notes = append(run.Notes, d.string())
	case tagFault:
		run.Faults = append(run.Faults, Count{Name: d.string(), N: d.int()})
	case tagVariable:
		run.Variables = append(run.Variables, d.string())
	case tagChecks:
		run.Checks = append(run.Checks, Checks{Invariant: d.string(), Made: d.int(), Missed: d.int()})
	case tagGoal:
		run.Goals = append(run.Goals, Goal{Kind: GoalKind(d.uint()), Name: d.string(), Hit: d.bool(), Value: d.int(), Draws: d.uint()})
	case tagSign:
		run.Signs = append(run.Signs, d.uint())
	case tagCoverage:
		program := d.string()
		run.Edges = append(run.Edges, d.counters(program)...)
		run.Blocks = append(run.Blocks, d.counters(program)...)
	case tagProfile:
		run.Profile = d.string()
	case tagStart:
		run.Starts = append(run.Starts, d.start())
	case tagTie:
		run.Ties = append(run.Ties, model.Tie{
			Step: int(d.int()), To: model.Parameter(d.int()), Count: d.int(), From: d.duration(), Through: d.int(),
			Node: d.string(), File: d.string(),
		})
	case tagRank:
		run.Ranks = append(run.Ranks, model.Rank{Step: int(d.int()), Busiest: d.int()})
	case tagUnused:
		run.Unused = append(run.Unused, d.string())
	case tagPlace:
		run.Places = append(run.Places, d.string())
	case tagAsked:
		run.Asked = append(run.Asked, Count{Name: d.string(), N: d.int()})
	case tagStep:
		run.Script = append(run.Script, d.step())
	case tagException:
		run.Exceptions = append(run.Exceptions, d.exception())
	case tagAmend:
		d.amend(run.Script)
	case tagEvent:
		run.events = append(run.events, uint32(len(d.buf)))
		d.skipEvent()
	case tagPacket:
		run.Packets = append(run.Packets, d.packet())
	case tagFile:
		run.Files = append(run.Files, d.file())
	case tagExtent:
		f := last(run.Files)
		f.Extents = append(f.Extents, Extent{Offset: d.int(), Data: d.string()})
	case tagError:
		run.Error = cmp.Or(run.Error, d.string()+d.string())
	case tagTest:
		run.Tests = append(run.Tests, d.string())
	case tagSubtest:
		run.Subtests = append(run.Subtests, d.string())
	case tagProgram:
		run.Programs = append(run.Programs, d.string())
	case tagLacks:
		run.Lacks = append(run.Lacks, d.string())
	case tagChanged:
		run.Changed = append(run.Changed, int(d.int()))
	case tagSummary:
		run.Finished = true
		run.Summary = Summary{Fingerprint: d.uint(), Draws: d.uint(), Points: d.uint(), Elapsed: time.Duration(d.uint()), Lags: d.uint(), ByHand: d.bool(), SharedDeath: d.bool(), FastForwarded: d.bool(), Truncated: d.bool()}
	case tagExit:
		run.Status = uint32(d.uint())
		return false
	}
	return true
}

func (d *decoder) amend(script []model.Step) {
	i, values, damage := int(d.int()), many(d, d.value), many(d, d.damage)
	if i >= len(script) { // it did not fit in the log
		return
	}
	if action, ok := script[i].(model.Action); ok {
		action.Values = append(action.Values, values...)
		action.Damage = append(action.Damage, damage...)
		script[i] = action
	}
}

func (d *decoder) counters(program string) (counters []Counter) {
	for next, gap := uint64(0), d.uint(); gap != 0; gap = d.uint() {
		next += gap
		counters = append(counters, Counter{Program: program, Index: uint32(next - 1), Value: uint32(d.uint())})
	}
	return counters
}

// last returns the last element, or a throwaway one if its record did not fit in the log.
func last[T any](s []T) *T {
	if len(s) == 0 {
		return new(T)
	}
	return &s[len(s)-1]
}
