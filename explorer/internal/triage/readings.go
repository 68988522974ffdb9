package triage

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/explorer/internal/runner"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// maxPlaces bounds the other places at which one stall is tried.
const maxPlaces = 24

// readingsOf returns what a script may mean now that the code has changed, starting with the request itself.
// Each is a run that could really happen, so a failure in any of them is real.
func readingsOf(ctx context.Context, p *runner.Pool, own wire.Request) ([]wire.Request, error) {
	readings := []wire.Request{own}
	add := func(r wire.Request) {
		if !slices.ContainsFunc(readings, func(old wire.Request) bool { return slices.Equal(old.Append(nil), r.Append(nil)) }) {
			readings = append(readings, r)
		}
	}
	if len(own.Starts) == 0 {
		add(fromItsCalls(own))
	}
	for i, step := range own.Steps {
		was, isStall := placeOf(step)
		if !isStall {
			continue
		}
		places, err := placesNear(ctx, p, was, moveStall(own, i, was.nowhere()))
		if err != nil {
			return nil, err
		}
		for _, to := range places {
			add(moveStall(own, i, to))
			add(moveFunction(own, i, to))
		}
	}
	for i, hold := range own.Holds {
		was, _ := parsePlace(hold.Place)
		survey := own.Under(runner.FreshSeeds)
		survey.Holds = []model.Hold{{Place: was.nowhere().String()}}
		places, err := placesNear(ctx, p, was, survey)
		if err != nil {
			return nil, err
		}
		for _, to := range places {
			add(moveHolds(own, i, to))
		}
	}
	return readings, nil
}

// moveHolds moves a hold, and the others of its function as far.
func moveHolds(r wire.Request, hold int, to place) wire.Request {
	from, _ := parsePlace(r.Holds[hold].Place)
	r.Holds = slices.Clone(r.Holds)
	for i := range r.Holds {
		if at, _ := parsePlace(r.Holds[i].Place); at.function == from.function {
			r.Holds[i].Place = place{to.function, at.offset + to.offset - from.offset}.String()
		}
	}
	return r
}

// fromItsCalls counts a script's times from the calls of Chaos and Repeat, for a file that does not say when they began.
func fromItsCalls(r wire.Request) wire.Request {
	for _, step := range r.Steps {
		start := model.Start{Call: model.ChaosCall(1)}
		if lane, ok := model.LaneOf(step); ok {
			start.Call = model.RepeatCall(lane.Caller)
		}
		if model.Timed(step) && !slices.Contains(r.Starts, start) {
			r.Starts = append(r.Starts, start)
		}
	}
	return r
}

// A place is where a stall strikes: some lines below the top of a function.
type place struct {
	function string
	offset   int
}

func parsePlace(text string) (place, bool) {
	function, number, _ := strings.Cut(text, "+")
	offset, err := strconv.Atoi(number)
	return place{function, offset}, err == nil
}

func placeOf(step model.Step) (place, bool) {
	fault, _ := step.(model.Fault)
	return parsePlace(fault.Place)
}

func (p place) String() string { return p.function + "+" + strconv.Itoa(p.offset) }

// nowhere returns a place in the same function that is waited for in vain, and so shows all the others.
func (p place) nowhere() place { return place{p.function, -1} }

// placesNear returns the places in one's function that a request sees, the nearest first.
func placesNear(ctx context.Context, p *runner.Pool, was place, r wire.Request) (places []place, _ error) {
	survey, err := p.Run(ctx, r)
	for _, name := range survey.Places {
		if to, ok := parsePlace(name); ok && !slices.Contains(places, to) {
			places = append(places, to)
		}
	}
	distance := func(to place) int { return max(to.offset-was.offset, was.offset-to.offset) }
	slices.SortStableFunc(places, func(a, b place) int { return cmp.Compare(distance(a), distance(b)) })
	return places[:min(len(places), maxPlaces)], err
}

func moveStall(r wire.Request, stall int, to place) wire.Request {
	r.Steps = slices.Clone(r.Steps)
	fault := r.Steps[stall].(model.Fault)
	fault.Place = to.String()
	r.Steps[stall] = fault
	return r
}

// moveFunction moves all the stalls of one's function as far as that one, as a line added at the top does.
func moveFunction(r wire.Request, stall int, to place) wire.Request {
	from, _ := placeOf(r.Steps[stall])
	for i, step := range r.Steps {
		if at, ok := placeOf(step); ok && at.function == from.function {
			r = moveStall(r, i, place{to.function, at.offset + to.offset - from.offset})
		}
	}
	return r
}
