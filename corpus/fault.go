package corpus

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

// fault makes a step of the words that follow "fault". The engine checks that its kind and nodes exist.
func (p *parser) fault(kind model.FaultKind, args arguments) (model.Fault, error) {
	f := model.Fault{At: p.now, For: args.duration, Kind: kind, File: args.file, Line: p.lineNumber}
	if err := setTargets(&f, args); err != nil {
		return f, err
	}
	for _, v := range args.values {
		if err := p.setParameter(&f, v); err != nil {
			return f, err
		}
	}
	if f.Parameters[model.Pass].Given && f.Place == "" {
		return f, errors.New(`pass counts the arrivals at a place, which is missing, as in: fault kill a "kv.Put+3" pass=2`)
	}
	return f, checkTie(f)
}

func checkTie(f model.Fault) error {
	disk, send := f.Parameters[model.DuringDisk].Given, f.Parameters[model.DuringSend].Given
	switch {
	case disk && send:
		return errors.New("a fault strikes during a disk operation or during a send, not both")
	case !disk && !send && f.Parameters[model.Through].Given:
		return errors.New("through needs an operation to be part of the way through, as in: during_disk=2 through=25")
	case f.File == "":
		return nil
	case !disk:
		return errors.New("file says which operations to count, and the count is missing, as in: during_disk=2 file=/data/log")
	}
	return checkPath(f.File)
}

func setTargets(f *model.Fault, args arguments) error {
	switch {
	case len(args.targets) == 0:
		return errors.New(`the fault names no node, as "a" is in "fault crash a for 2s"`)
	case len(args.targets) > 2:
		return fmt.Errorf(`unexpected %s; a fault has at most two targets, and a group of nodes is written as "a,b"`, clip(args.targets[2]))
	case slices.Contains(args.targets, ""):
		return errors.New("a target is empty")
	}
	f.Nodes = splitNodes(args.target(0))
	switch {
	case f.Kind == model.Stall, f.Kind.TakesPlace() && strings.Contains(args.target(1), "+"): // which no node's name does
		f.Place = args.target(1)
	case f.Kind == model.Flip:
		f.Path = args.target(1)
	default:
		f.Peers = splitNodes(args.target(1))
	}
	switch {
	case f.Kind.OnOneNode() && len(f.Nodes)+len(f.Peers) > 1:
		return fmt.Errorf("a %s strikes one node; write a line for each", f.Kind)
	case f.Kind == model.Flip && f.Path == "":
		return errors.New(`the path is missing, as in "fault flip a /data/log offset=3 bit=0"`)
	case f.Kind == model.Flip:
		return checkPath(f.Path)
	}
	return nil
}

func splitNodes(target string) []string {
	if target == "" {
		return nil
	}
	return strings.Split(target, ",")
}

// checkPath accepts the one spelling by which a run knows a file.
func checkPath(name string) error {
	if !path.IsAbs(name) {
		return fmt.Errorf("%s is not an absolute path", clip(name))
	}
	if clean := path.Clean(name); clean != name {
		return fmt.Errorf("write %s in place of %s", clip(clean), clip(name))
	}
	return nil
}

func (p *parser) setParameter(f *model.Fault, v model.Value) error {
	var names []string
	for parameter := range model.Parameters {
		names = append(names, parameter.String())
	}
	i := slices.Index(names, v.Name)
	if i < 0 {
		return fmt.Errorf("unknown parameter %s; the parameters of faults are %s", clip(v.Name), strings.Join(names, ", "))
	}
	parameter := model.Parameter(i)
	allowed := nearestAllowed(parameter, v.Value)
	switch {
	case !f.Kind.Takes(parameter):
		return fmt.Errorf("the fault %s has no parameter %s", clip(string(f.Kind)), clip(v.Name))
	case f.Parameters[parameter].Given:
		return fmt.Errorf("a second %s", clip(v.Name))
	case allowed != v.Value && p.version > 1: // in format 1, the shrinker may have lowered it too far
		lo, hi := parameter.Range()
		return fmt.Errorf("%s is from %d to %d, and cannot be %d", v.Name, lo, hi, v.Value)
	}
	f.Set(parameter, allowed)
	return nil
}

// nearestAllowed returns what a run takes a parameter's value for.
func nearestAllowed(p model.Parameter, value int64) int64 {
	lo, hi := p.Range()
	return min(max(value, lo), hi)
}

func formatFault(f model.Fault) string {
	for p := range model.Parameters { // the shrinker may lower a value whose range no run has shown it
		f.Parameters[p].Value = nearestAllowed(p, f.Parameters[p].Value)
	}
	args := arguments{duration: f.For, values: f.Values(), file: f.File}
	if targets := f.Targets(); !slices.Equal(targets, []string{""}) {
		args.targets = targets
	}
	return withNote("fault "+quote(string(f.Kind))+args.String(), f.Note)
}
