package replay

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/build"
	"github.com/seedsweep/seedsweep/explorer/internal/result"
	"github.com/seedsweep/seedsweep/explorer/internal/triage/cause"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/model/setting"
)

// changes says how the build that a failure was recorded with differs from the present one.
func changes(ctx context.Context, then corpus.Build, now *build.Binary) []string {
	remarks := append(changesOfTests(then, now.Build), now.Remarks...)
	if otherArch(then, now.Build) {
		return remarks // every program differs
	}
	for _, pkg := range now.ChangedPrograms(ctx, then.Programs) {
		remarks = append(remarks, fmt.Sprintf("The program %q has changed since this was recorded.", pkg))
	}
	return remarks
}

func changesOfTests(then, now corpus.Build) []string {
	if then.Binary == now.Binary {
		return nil
	}
	var remarks []string
	if then.GoVersion != now.GoVersion {
		remarks = append(remarks, fmt.Sprintf("The toolchain has changed since this was recorded: it was %s, and is %s.", then.GoVersion, now.GoVersion))
	}
	if otherArch(then, now) {
		remarks = append(remarks, fmt.Sprintf("This was recorded on %s, and has now run on %s.", then.Arch, now.Arch))
	}
	if !slices.Equal(then.Flags, now.Flags) {
		remarks = append(remarks, fmt.Sprintf("The build flags have changed since this was recorded: they were %q, and are %q.", then.Flags, now.Flags))
	}
	if then.Commit != now.Commit && then.Commit != "" && now.Commit != "" {
		remarks = append(remarks, fmt.Sprintf("The code has changed since this was recorded: it was at commit %.12s, and is at %.12s.", then.Commit, now.Commit))
	}
	if len(remarks) == 0 {
		remarks = append(remarks, "The code has changed since this was recorded: the package, a dependency or seedsweep itself.")
	}
	return remarks
}

// withChanges adds to an error, such as that a test is gone, the changes that may explain it.
func withChanges(ctx context.Context, err error, then corpus.Build, now *build.Binary) error {
	if err == nil || ctx.Err() != nil {
		return err
	}
	if remarks := changes(ctx, then, now); len(remarks) > 0 {
		return fmt.Errorf("%w\n%s", err, strings.Join(remarks, "\n"))
	}
	return err
}

// compare remarks on how a replay of one of a record's runs, on that build and with those inputs,
// differs from the recorded run.
func compare(ctx context.Context, o *result.Replay, r corpus.Record, subject Subject, now *build.Binary, inputs setting.Inputs) {
	o.Remarks = changes(ctx, r.Build, now)
	if o.Request.Settings != r.Settings || !inputs.Equal(r.Inputs) {
		o.Remarks = append(o.Remarks, "The settings or --env differ from those that this was recorded with.")
	}
	what, which := "recipe", "."
	if subject.Shrunk {
		what, which = "reproducer's own noise", ", as it was shrunk."
	}
	if subject.Edited {
		o.Remarks = append(o.Remarks, "The reproducer has been edited since this was recorded.")
	}
	changed := len(o.Remarks) > 0

	_, recurred := o.Code.Find(r.Test, r.ID, o.Result)
	kind, cut := cause.CutOff(o.Result)
	var verdict string
	switch {
	case r.Kind == model.Nondeterminism && recurred, o.Stopped != nil:
		return
	case r.Kind == model.Nondeterminism:
		verdict = "These runs all agreed, unlike those that were recorded."
	case recurred && o.Result.Fingerprint == subject.Fingerprint, cut && kind == r.Kind && !changed:
		verdict = "This is the recorded run of failure " + r.ID + which
	case !changed:
		verdict = "Nothing has changed, yet this is not the recorded run: the test depends on something outside the simulation, such as a file."
	case recurred:
		verdict = "The " + what + " now gives another run, which also has failure " + r.ID + "."
	default:
		verdict = "The " + what + " no longer gives failure " + r.ID + ". One run cannot show that a bug is gone."
	}
	o.Remarks = append(o.Remarks, verdict)
}
