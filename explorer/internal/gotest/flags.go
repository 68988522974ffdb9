package gotest

import (
	"flag"
	"strings"
)

// ownArgs returns those arguments of a test binary that its tests can see: -test.short, the flags that
// they define themselves, each as one word, and whatever follows the flags.
func ownArgs(args []string, defined *flag.FlagSet) (own []string) {
	for i := 0; i < len(args); i++ {
		word := args[i]
		if word == "-" || word == "--" || !strings.HasPrefix(word, "-") {
			return append(own, args[i:]...)
		}
		name, _, hasValue := strings.Cut(strings.TrimLeft(word, "-"), "=")
		if !hasValue && takesValue(defined.Lookup(name)) && i+1 < len(args) {
			i++
			word += "=" + args[i]
		}
		if name == "test.short" || !strings.HasPrefix(name, "test.") {
			own = append(own, word)
		}
	}
	return own
}

func takesValue(f *flag.Flag) bool {
	if f == nil {
		return false
	}
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return !ok || !value.IsBoolFlag()
}
