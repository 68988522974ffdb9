//go:build linux && (amd64 || arm64)

package engine

import (
	"strconv"

	"github.com/seedsweep/seedsweep/internal/model"
)

// A run that passes says that a bug is gone only if the whole script took effect. This file reports what did not.

// unused reports a part of the script that had no effect.
func (e *Engine) unused(text string) {
	if e.request.Audit {
		e.log.Unused(text)
	}
}

// noteUnusedSteps is called when the workload has ended.
func (e *Engine) noteUnusedSteps() {
	if !e.request.Audit {
		return
	}
	for _, a := range e.scriptedActions {
		if !a.begun && a.Kind == model.Action {
			e.unused("the workload never reached the action " + describeStep(a.Step))
		}
	}
	for _, f := range e.scriptedFaults {
		if !f.struck {
			e.unused("nothing was struck by the fault " + describeStep(f.Step))
		}
	}
	for _, step := range e.request.Steps {
		for _, v := range step.Values {
			if step.Kind != model.Fault && !e.asked[v.Name] {
				e.unused("nothing asked for the value " + strconv.Quote(v.Name) + lineOf(step))
			}
		}
	}
}

func describeStep(step model.Step) string {
	return strconv.Quote(step.Name) + " at " + step.At.String() + lineOf(step)
}

func lineOf(step model.Step) string {
	if step.Line == 0 {
		return ""
	}
	return " of line " + strconv.Itoa(step.Line)
}
