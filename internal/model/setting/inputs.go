package setting

import (
	"slices"
	"strings"
)

// Inputs are what a test binary is started with.
type Inputs struct {
	// Env holds the K=V pairs of --env.
	Env []string
	// Flags holds the arguments of --test-flag.
	Flags []string
}

// Equal tells whether both start a binary in the same way.
func (in Inputs) Equal(other Inputs) bool {
	return slices.Equal(in.Env, other.Env) && slices.Equal(in.Flags, other.Flags)
}

// WithEnv returns the inputs with the K=V pair, in place of any other with its key.
func (in Inputs) WithEnv(pair string) Inputs {
	key, _, _ := strings.Cut(pair, "=")
	in.Env = slices.Clone(in.Env)
	if i := slices.IndexFunc(in.Env, func(old string) bool { return strings.HasPrefix(old, key+"=") }); i >= 0 {
		in.Env[i] = pair
	} else {
		in.Env = append(in.Env, pair)
	}
	return in
}

// Override returns the inputs with the given variables, and with the given flags in place of their own if there are any.
func (in Inputs) Override(given Inputs) Inputs {
	for _, pair := range given.Env {
		in = in.WithEnv(pair)
	}
	if len(given.Flags) > 0 {
		in.Flags = given.Flags
	}
	return in
}

// Migrate turns the variable in which earlier releases kept the flags, a line each, into Flags.
func (in Inputs) Migrate() Inputs {
	migrated := Inputs{Flags: slices.Clone(in.Flags)}
	for _, pair := range in.Env {
		lines, ok := strings.CutPrefix(pair, "SEEDSWEEP_TEST_FLAGS=")
		if !ok {
			migrated.Env = append(migrated.Env, pair)
		} else if lines != "" {
			migrated.Flags = append(migrated.Flags, strings.Split(lines, "\n")...)
		}
	}
	return migrated
}

// MayFollow tells whether --test-flag takes an argument after some others. One that is no flag is taken for a
// mistake, unless the flags have been ended.
func MayFollow(earlier []string, arg string) bool {
	return strings.HasPrefix(arg, "-") || slices.Contains(earlier, "--") || slices.Contains(earlier, "-")
}

// Args returns the flags of explore that give these inputs.
func (in Inputs) Args() (args []string) {
	for _, pair := range in.Env {
		args = append(args, "--env", pair)
	}
	var flags []string
	for _, flag := range in.Flags {
		if !MayFollow(flags, flag) {
			flags = append(flags, "--")
		}
		flags = append(flags, flag)
	}
	for _, flag := range flags {
		args = append(args, "--test-flag="+flag)
	}
	return args
}
