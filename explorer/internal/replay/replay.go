// Package replay does one traced run of a recipe, a recorded failure or a reproducer, and compares it
// with what was recorded.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"go.uber.org/zap"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/plan"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/explorer/internal/story"
	"github.com/seedsweep/seedsweep/explorer/internal/triage"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// Options say how to replay.
type Options struct {
	Store corpus.Store
	// Adjust applies the settings that the user gave to the recorded or default ones.
	Adjust func(model.Settings) model.Settings
	// Inputs override the recorded ones.
	Inputs setting.Inputs
	// Tags are build tags, to add to the recorded ones.
	Tags []string
	// Original asks for the run in which the sweep met a recorded failure, and not the shrunk one.
	Original bool
	// Capture keeps the traffic. Disks, if not empty, is a folder to copy the nodes' disks to.
	Capture bool
	Disks   string
	// Window is the stretch that matters, if the trace is too long to keep whole.
	Window wire.Window
	// Workers is how many runs go on at once while a reproducer is retried.
	Workers int
	// Verify runs several times, and fails the run if they differ.
	Verify bool
	// StopAt, if above zero, is the event at which the run stops.
	StopAt int
	// Debug runs under Delve, which is given DelveArgs too.
	Debug bool
	// Node, if not empty, is the node whose process Delve is attached to, in place of the test's.
	Node      string
	DelveArgs []string
	Log       *zap.Logger
	// Status is told what is taking time.
	Status func(text string)
}

func (o Options) build(recorded corpus.Build, s model.Settings) build.Options {
	options := build.OptionsOf(recorded, o.Adjust(s))
	options.Tags, options.Status = append(options.Tags, o.Tags...), o.Status
	return options
}

// settings returns the recorded settings as the user and the build have changed them.
func (o Options) settings(recorded model.Settings, binary *build.Binary) model.Settings {
	s := o.Adjust(recorded)
	s.Race = binary.Race()
	return s
}

// A Subject is a recorded run of a failure.
type Subject struct {
	*corpus.Reproducer
	Fingerprint uint64
	// Shrunk tells the reproducer's run from the recipe's, and Edited that the user has changed its file since.
	Shrunk, Edited bool
}

// SubjectOf returns the run that a record describes, or with original, the one in which its sweep met the failure.
func SubjectOf(store corpus.Store, r corpus.Record, original bool) (Subject, error) {
	if r.MetWhile == "" && (original || r.ShrunkFingerprint == 0) {
		return Subject{Reproducer: r.AsReproducer(), Fingerprint: r.Fingerprint}, nil
	}
	if original {
		return Subject{}, fmt.Errorf("%s was met only while shrinking %s, so it has no original run", r.ID, r.MetWhile)
	}
	reproducer, edited, err := store.Shrunk(r)
	if errors.Is(err, fs.ErrNotExist) && r.MetWhile == "" {
		return SubjectOf(store, r, true)
	}
	return Subject{Reproducer: reproducer, Fingerprint: cmp.Or(r.ShrunkFingerprint, r.Fingerprint), Shrunk: true, Edited: edited}, err
}

// Record replays a recorded failure.
func Record(ctx context.Context, r corpus.Record, o Options) (result.Replay, error) {
	subject, err := SubjectOf(o.Store, r, o.Original)
	if err != nil {
		return result.Replay{}, err
	}
	o.Status("building " + r.Package)
	binary, err := buildAsRecorded(ctx, r, o)
	if err != nil {
		return result.Replay{}, err
	}
	defer binary.Close()
	request := subject.Request()
	inputs := subject.Inputs.Override(o.Inputs)
	request.Settings = o.settings(request.Settings, binary)
	o.Verify = o.Verify || r.Kind == model.Nondeterminism
	outcome, err := run(ctx, binary, request, inputs, o)
	if err != nil {
		return result.Replay{}, withChanges(ctx, err, r.Build, binary)
	}
	compare(ctx, &outcome, r, subject, binary, inputs)
	if _, recurred := outcome.Code.Find(r.Test, r.ID, outcome.Result); recurred || outcome.Stopped != nil || o.Debug || r.Kind == model.Nondeterminism {
		return outcome, nil
	}
	// That run is lost to the change, but the reproducer may outlive it.
	reproducer := subject.Reproducer
	if !subject.Shrunk {
		reproducer, err = o.Store.ReproducerOrRecipe(r)
	}
	if err != nil {
		return result.Replay{}, err
	}
	o.Disks = "" // the folder has been filled from the run that was asked for
	retried, fails, err := retry(ctx, binary, withRateOf(r, reproducer), o)
	if fails {
		if outcome.CopiedAt > 0 {
			retried.Remarks = append(retried.Remarks, "The disks were copied from the run that passed, not from this one.")
		}
		retried.Remarks = append(outcome.Remarks, retried.Remarks...)
		return retried, err
	}
	outcome.Remarks = append(outcome.Remarks, retried.Remarks...)
	outcome.Inconclusive = retried.Inconclusive
	return outcome, withChanges(ctx, err, r.Build, binary)
}

// Reproducer runs a reproducer's script under its noise.
func Reproducer(ctx context.Context, r *corpus.Reproducer, o Options) (result.Replay, error) {
	record, recorded := o.recorded(func(record corpus.Record) bool {
		return record.ID == r.ID && record.Package == r.Package && record.Test == r.Test
	})
	o.Status("building " + r.Package)
	o.Tags = slices.Concat(o.Tags, r.Tags)
	options := o.build(record.Build, r.Settings)
	options.Modfile, options.Overlay = "", "" // a file is tried on the code at hand, whatever the corpus remembers
	binary, err := build.One(ctx, "", r.Package, options, o.Log)
	if err != nil {
		return result.Replay{}, err
	}
	defer binary.Close()
	outcome, _, err := retry(ctx, binary, withRateOf(record, r), o)
	if recorded {
		outcome.Remarks = append(changes(ctx, record.Build, binary), outcome.Remarks...)
	}
	return outcome, err
}

// withRateOf returns the reproducer with its record's rate, if it has none of its own.
func withRateOf(record corpus.Record, r *corpus.Reproducer) *corpus.Reproducer {
	if r.Found.Runs == 0 {
		r.Found = corpus.Rate{Failed: record.Count, Runs: record.Runs}
	}
	return r
}

// acceptedIn returns a test of whether a known line in the binary's package excuses a failure of the test.
func acceptedIn(binary *build.Binary, test string) func(model.Failure) bool {
	kept, _ := corpus.ReadKept(binary.Package.Dir) // a sweep reports the damaged ones
	return func(f model.Failure) bool {
		return slices.ContainsFunc(kept, func(k corpus.Saved) bool {
			return k.Accepted != "" && k.Test == test && binary.Code().Has(test, k.ID, f)
		})
	}
}

// retry replays a run of the reproducer that has its failure, if there is one, and tells whether there was.
func retry(ctx context.Context, binary *build.Binary, r *corpus.Reproducer, o Options) (result.Replay, bool, error) {
	inputs := r.Inputs.Override(o.Inputs)
	request := r.Request()
	request.Settings = o.settings(request.Settings, binary)
	if r.Kind == model.Nondeterminism {
		o.Verify = true
		outcome, err := run(ctx, binary, request, inputs, o)
		return outcome, false, err
	}
	o.Status("trying the reproducer")
	workers := runner.New(binary, inputs, o.Workers)
	defer workers.Close()
	// Whoever stops or debugs a run wants that run, and no verdict on the bug.
	inspects := o.Debug || o.StopAt > 0
	trial, err := triage.Retry{
		Pool: workers, Reproducer: r, Settings: request.Settings, Accepted: acceptedIn(binary, r.Test), StepsOnly: inspects,
		Progress: func(passed, needed int) { o.Status(triage.SeedsLeft(passed, needed)) },
	}.Run(ctx)
	if err != nil {
		return result.Replay{}, false, err
	}
	outcome, err := run(ctx, binary, trial.Request, inputs, o)
	if trial.Verdict != triage.StillFails || !trial.Exact {
		outcome.Remarks = []string{"The reproducer " + trial.Text + "."}
	}
	if !trial.Exact {
		outcome.Remarks[0] += " That run is the one above."
	}
	outcome.Inconclusive = trial.Verdict == triage.Undecided && !inspects
	return outcome, trial.Fails(), err
}

// Recipe replays a recipe of the one test that the pattern selects in the packages.
func Recipe(ctx context.Context, recipe model.Recipe, pattern *plan.Pattern, packages []string, o Options) (result.Replay, error) {
	settings := o.Adjust(model.DefaultSettings())
	p, err := plan.Make(ctx, plan.Query{Packages: packages, Run: pattern, Settings: settings, Inputs: o.Inputs, Tags: o.Tags, Workers: 1, Log: o.Log, Status: o.Status, IgnoreKept: true})
	if err != nil {
		return result.Replay{}, err
	}
	defer p.Close()
	target, err := only(p.Targets, pattern)
	if err != nil {
		return result.Replay{}, err
	}
	outcome, err := run(ctx, target.Binary, wire.Request{Test: target.Test, Settings: target.Settings, Scenario: model.Scenario{Noise: recipe}}, o.Inputs, o)
	if err != nil {
		return result.Replay{}, err
	}
	if r, ok := o.recorded(func(r corpus.Record) bool {
		return r.Package == target.Binary.Package.Path && r.Test == target.Test && slices.Equal(r.Recipe, recipe)
	}); ok {
		compare(ctx, &outcome, r, Subject{Fingerprint: r.Fingerprint}, target.Binary, o.Inputs)
	}
	return outcome, nil
}

// only returns the one target that the pattern means. A test's very name means that test, even if it
// is part of another's.
func only(targets []plan.Target, pattern *plan.Pattern) (plan.Target, error) {
	if named := slices.DeleteFunc(slices.Clone(targets), func(t plan.Target) bool { return !pattern.Spells(t.Test) }); len(named) > 0 {
		targets = named
	}
	if len(targets) == 1 {
		return targets[0], nil
	}
	var names []string
	for _, t := range targets[:min(len(targets), 4)] {
		names = append(names, t.Binary.Package.Path+" "+t.Test)
	}
	if len(names) < len(targets) {
		names = append(names, "...")
	}
	return plan.Target{}, fmt.Errorf("a recipe is of one test, and --run %q matches %d: %s", pattern, len(targets), strings.Join(names, ", "))
}

// recorded returns the first record in the corpus that matches. A replay that was not asked for by id
// needs no corpus, so a damaged one is no error.
func (o Options) recorded(matches func(corpus.Record) bool) (corpus.Record, bool) {
	records, _ := o.Store.List()
	if i := slices.IndexFunc(records, matches); i >= 0 {
		return records[i], true
	}
	return corpus.Record{}, false
}

func run(ctx context.Context, binary *build.Binary, request wire.Request, inputs setting.Inputs, o Options) (result.Replay, error) {
	o.Status("running " + request.Test)
	p := runner.New(binary, inputs, 1)
	defer p.Close()
	if o.Debug || o.StopAt > 0 { // only a run that goes to its end tells at which pace it counts
		request.Trace = o.Node != ""
		whole, err := p.Run(ctx, request)
		if err == nil && o.Node != "" {
			request.Debugged, err = lifeOf(o.Node, whole.Events, o.StopAt)
		}
		if err != nil {
			return result.Replay{}, err
		}
		request.Steady = whole.Steady
	}
	request.Trace, request.StopAt, request.Capture = true, o.StopAt, o.Capture
	outcome := result.Replay{Code: binary.Code(), Request: request}
	var err error
	if o.Debug {
		o.Status("")
		outcome.Result, err = debug(ctx, binary, request, inputs, o.DelveArgs)
	} else if o.Verify {
		outcome.Result, err = verify(ctx, outcome.Code, p, request)
	} else {
		outcome.Result, err = p.Fresh(ctx, request)
	}
	if err == nil && outcome.Result.Error != "" {
		err = errors.New(outcome.Result.Error)
	}
	if o.StopAt == 0 {
		outcome.Result.Failures = slices.Concat(outcome.Result.Failures, outcome.Result.Later)
	}
	if i := slices.IndexFunc(outcome.Result.Failures, func(f model.Failure) bool { return f.Kind == model.Stopped }); i >= 0 {
		outcome.Stopped = new(outcome.Result.Failures[i])
		outcome.Result.Failures = outcome.Result.Failures[:i]
	} else if events := outcome.Result.Events; err == nil && o.StopAt > 0 && (len(events) == 0 || events[len(events)-1].Seq < o.StopAt) {
		err = fmt.Errorf("the run ends before event %d", o.StopAt)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, inspect(ctx, p, &outcome, o)
}

// inspect runs a replay again for what it could not give at once.
func inspect(ctx context.Context, p *runner.Pool, outcome *result.Replay, o Options) (err error) {
	run := &outcome.Result
	outcome.Nodes = story.Nodes(run.Events)
	for i, f := range run.Failures {
		run.Failures[i] = cause.WithPrintedMessage(f, run.Events)
	}
	if o.Disks != "" {
		o.Status("copying the disks")
		if outcome.CopiedAt, err = copyDisks(ctx, p, outcome.Request, *run, o.Disks); err != nil {
			return fmt.Errorf("copying the disks: %w", err)
		}
	}
	partial := run.Truncated || slices.ContainsFunc(run.Events, func(e model.Event) bool { return e.Kind == model.GapEvent })
	if !partial || o.Window == (wire.Window{}) {
		return nil
	}
	request := outcome.Request
	request.Window = o.Window
	run.Events, run.Packets = nil, nil
	narrowed, err := p.Fresh(ctx, request)
	run.Events, run.Packets, run.Truncated = narrowed.Events, narrowed.Packets, narrowed.Truncated
	return err
}

// verify returns a run that has one more failure if another run of the request differs from it.
func verify(ctx context.Context, code cause.Code, p *runner.Pool, request wire.Request) (wire.Result, error) {
	twin := p.Twin()
	defer twin.Close()
	first, second, differ, err := triage.Diverge(ctx, code, p, twin, request)
	if differ {
		first.Failures = append(first.Failures, cause.Nondeterminism(first, second))
	}
	return first, err
}
