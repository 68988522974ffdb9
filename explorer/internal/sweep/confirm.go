package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// takeRun counts one run, and rerun is its second run under Options.Verify. A failure that is new
// is replayed before it counts.
func (j *job) takeRun(ctx context.Context, try search.Try, result wire.Result, rerun *wire.Result) error {
	request := wire.Request{Test: j.target.Test, Settings: j.target.Settings, Scenario: model.Scenario{Noise: try.Recipe}}
	if rerun != nil && result.Error == "" {
		result.Error = rerun.Error
	}
	if result.Error != "" {
		return fmt.Errorf("recipe %s: %s", corpus.FormatRecipe(request.Noise), result.Error)
	}
	if rerun != nil && !j.code.Repeats(result, *rerun) {
		f, err := j.nondeterminism(ctx, request, j.Inputs, result, *rerun)
		if err != nil {
			return err
		}
		result.Failures, result.Refused = []model.Failure{{Kind: f.Kind}}, nil
	}
	j.expect(result)
	var causes []*Failure
	for _, failure := range result.Unexcused(j.excused) {
		f, err := j.causeOf(ctx, request, j.Inputs, result, failure)
		if errors.Is(err, errOutOfTime) {
			j.test.Doubts = append(j.test.Doubts, fmt.Sprintf("recipe %s failed, but --for ran out before that was confirmed", corpus.FormatRecipe(request.Noise)))
		}
		if err != nil {
			return err
		}
		if !slices.Contains(causes, f) {
			causes = append(causes, f)
		}
	}

	j.add(result)
	if j.frontier != nil {
		j.frontier.Observe(try, result)
	}
	if j.Profile != nil {
		j.Profile.add(result.Blocks)
	}
	for _, f := range causes {
		f.Count++
		if f.Count > 1 && len(f.examples) < maxExamples && j.hasFailure(f)(result) {
			f.examples = append(f.examples, request)
		}
		f.stallFree = f.stallFree || result.Stalls == 0
		if f.trace != nil && !j.looksUnsupported() {
			// Saved now, it outlives a sweep that is killed. An error recurs in finish, which reports it.
			if !j.dirty { // or a resumed sweep would take its own failure for an old one
				j.saveCheckpoint(nil)
			}
			_ = f.save(j.Store, nil)
		}
	}
	if len(causes) > 0 {
		j.Before.mark(j.test, j.AllowKnown)
	}
	if slices.ContainsFunc(causes, (*Failure).Fails) {
		j.addCost(result)
	}
	if j.FailFast && len(causes) > 0 && j.test.Unexpected() && !j.looksUnsupported() {
		j.over = true
		j.stop("--fail-fast")
	} else if why := j.exhausted(); why != "" {
		j.stop(why)
	}
	return nil
}

// expect learns the Expect options that a run met, which may not all have been known beforehand.
func (j *job) expect(result wire.Result) {
	for _, w := range result.Workloads {
		j.target.Expect = addAll(j.target.Expect, w.Expect)
	}
}

// causeOf returns the entry that a run's failure counts toward, making one if need be.
func (j *job) causeOf(ctx context.Context, request wire.Request, inputs setting.Inputs, result wire.Result, failure model.Failure) (*Failure, error) {
	if err := j.claimRecord(ctx, failure); err != nil {
		return nil, err
	}
	id := j.id(failure)
	f := j.byID[id]
	// A known failure must not hide one that has the same cause but that nobody expects.
	// One that only a kept reproducer has had so far gets a recipe from the first seed that has it.
	if f == nil || f.Expected && !j.expected(failure) || f.Count == 0 && !request.Scripted {
		var err error
		if f, err = j.confirm(ctx, request, inputs, result, failure); err != nil {
			return nil, err
		}
		j.byID[id] = f
	}
	for _, text := range j.target.Expect {
		if f.Kind != model.Nondeterminism && strings.Contains(failure.Message, text) {
			j.met[text] = true
		}
	}
	return f, nil
}

// confirm replays a failing run in a fresh process, and enters the failure, or nondeterminism if it
// does not repeat.
func (j *job) confirm(ctx context.Context, request wire.Request, inputs setting.Inputs, result wire.Result, failure model.Failure) (*Failure, error) {
	j.progress("replaying a failure")
	request.Trace, request.Record = true, true
	replay, err := j.poolFor(inputs).Fresh(ctx, request)
	if err == nil && replay.Error != "" {
		err = errors.New(replay.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("replaying %s: %w", corpus.FormatRecipe(request.Noise), err)
	}
	if !j.code.Repeats(result, replay) {
		return j.nondeterminism(ctx, request, inputs, result, replay)
	}
	return j.enter(request, inputs, failure, replay), nil
}

// nondeterminism returns the test's entry for runs that do not repeat, of which a and b are an example.
func (j *job) nondeterminism(ctx context.Context, request wire.Request, inputs setting.Inputs, a, b wire.Result) (*Failure, error) {
	if f := j.byID[j.id(model.Failure{Kind: model.Nondeterminism})]; f != nil {
		return f, nil
	}
	j.progress("comparing runs that differ")
	twin := j.poolFor(inputs).Twin()
	defer twin.Close()
	first, second, differ, err := Diverge(ctx, j.code, j.poolFor(inputs), twin, request)
	if err != nil {
		return nil, err
	}
	if differ {
		return j.enter(request, inputs, cause.Nondeterminism(first, second), first), nil
	}
	a.Events, b.Events = nil, nil
	failure := cause.Nondeterminism(a, b)
	failure.Message += "\nfurther runs with a trace all agreed, so the first event that differs is not known"
	return j.enter(request, inputs, failure, first), nil
}

// Diverge looks for two traced runs of the request that differ. The first is in a fresh process, and
// the others are in each of the ways that a sweep runs. twin is p.Twin().
func Diverge(ctx context.Context, code cause.Code, p, twin *runner.Pool, request wire.Request) (first, second wire.Result, differ bool, err error) {
	const rounds = 4
	request.Trace = true
	if first, err = p.Fresh(ctx, request); err != nil {
		return first, second, false, err
	}
	for range rounds {
		for _, run := range []func(context.Context, wire.Request) (wire.Result, error){p.Run, twin.Run, p.Fresh} {
			if second, err = run(ctx, request); err != nil || !code.Repeats(first, second) {
				return first, second, err == nil, err
			}
		}
		if _, cut := cause.CutOff(first); cut {
			break // each such run takes seconds
		}
	}
	return first, second, false, nil
}

// enter makes a traced run the example of its failure's cause. The run is the next to be counted.
func (j *job) enter(request wire.Request, inputs setting.Inputs, failure model.Failure, traced wire.Result) *Failure {
	id := j.id(failure)
	f := j.byID[id]
	if f == nil {
		f = new(Failure)
		j.byID[id] = f
		j.test.Failures = append(j.test.Failures, f)
	}
	f.Record = corpus.Record{
		ID: id, Package: j.test.Package, Test: request.Test,
		Failure:  j.code.Focus(failure),
		Expected: j.expected(failure),
		Count:    f.Count, FirstRun: j.test.Runs + 1,
		Recipe: request.Noise, Fingerprint: traced.Fingerprint, Settings: request.Settings, Env: inputs.Env, Flags: inputs.Flags,
		Build: j.target.Binary.Build,
	}
	request.Trace, request.Record = false, false
	f.CoarseID, f.hasSteps = j.code.CoarseID(request.Test, failure), len(traced.Script) > 0
	f.examples, f.Known = []wire.Request{request}, j.known[id]
	f.trace = append([]model.Event{}, traced.Events...)
	if failure.Kind == model.Exit {
		f.Output = cause.LastOutput(traced.Events)
	}
	j.Log.Debug("found a failure", zap.String("test", f.Test), zap.String("id", id), zap.String("kind", string(f.Kind)),
		zap.String("function", j.code.Guilty(failure)), zap.String("recipe", corpus.FormatRecipe(f.Recipe)))
	return f
}

// isStale returns a test of whether a stored reproducer has lost the failure. When in doubt, it has not.
func (j *job) isStale(ctx context.Context, f *Failure) func(*corpus.Reproducer) bool {
	return func(r *corpus.Reproducer) bool {
		if r.Settings != f.Settings || !r.Inputs().Equal(f.Inputs()) {
			return false
		}
		trial, err := Retry{Pool: j.poolFor(r.Inputs()), Reproducer: r, Settings: r.Settings, StepsOnly: true}.Run(ctx)
		return ctx.Err() == nil && (err != nil || trial.Verdict != StillFails)
	}
}

// save writes what there is of a failure. The record goes last, since it is what lists the failure.
// For stale, see corpus.Store.SaveReproducers.
func (f *Failure) save(store *corpus.Store, stale func(*corpus.Reproducer) bool) (err error) {
	trace := f.trace
	f.trace = nil
	if store == nil {
		return nil
	}
	if trace != nil {
		f.traceErr = store.SaveTrace(f.Record, trace)
	}
	if f.Reproducer != nil {
		var saved []corpus.Saved
		if saved, err = store.SaveReproducers(f.Record, f.reproducers(), stale); len(saved) > 0 {
			f.Reproducer, f.ReproducerPath, f.Variants = saved[0].Reproducer, saved[0].Path, saved[1:]
			if f.Reproducer.Scripted {
				f.Steps = corpus.CountSteps(f.Reproducer.Steps)
			}
		}
	}
	recordErr := store.SaveRecord(f.Record)
	f.Saved = recordErr == nil
	if err = cmp.Or(recordErr, err, f.traceErr); err != nil {
		return fmt.Errorf("saving %s: %w", f.ID, err)
	}
	return nil
}

// reproducers returns the failure's reproducer and its variants.
func (f *Failure) reproducers() (all []*corpus.Reproducer) {
	if f.Reproducer != nil {
		all = append(all, f.Reproducer)
	}
	for _, variant := range f.Variants {
		all = append(all, variant.Reproducer)
	}
	return all
}

// noteRate tells the failure's reproducers how often the sweep met it.
func (f *Failure) noteRate() {
	for _, r := range f.reproducers() {
		r.Found = corpus.Rate{Failed: f.Count, Runs: f.Runs}
	}
}
