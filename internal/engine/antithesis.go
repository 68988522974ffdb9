//go:build linux && (amd64 || arm64)

package engine

import (
	"strconv"
	"strings"

	"github.com/seedsweep/seedsweep/internal/engine/bridge"
)

// Assertion implements rt.Engine. The SDK writes only the first pass and the first failure of each
// message, which is enough: each run is a process, and the goals met during the boot are repeated in it.
func (e *Engine) Assertion(line []byte) {
	a := (*api)(e)
	a.Mute()
	fields := members(members(string(line))["antithesis_assert"])
	message, err := strconv.Unquote(fields["message"])
	// The SDK's complaint that it was built without cgo is of no place.
	placed := members(fields["location"])["file"] != `""`
	a.Unmute()
	hit, holds := fields["hit"] == "true", fields["condition"] == "true"
	switch kind := fields["assert_type"]; {
	case err != nil || !placed:
	case kind == `"sometimes"`:
		a.Goal(bridge.Sometimes, message, hit && holds, 0, "")
	case hit && !holds:
		text := message
		if details := fields["details"]; details != "" && details != "null" && details != "{}" {
			text += ": " + details
		}
		a.Fail(message, text)
	case fields["must_hit"] == "true":
		a.Goal(bridge.Reachable, message, hit, 0, "")
	}
}

// members returns the text of each member of a compact JSON object. Package encoding/json has lazy
// state, which the engine must not touch.
func members(object string) map[string]string {
	found := map[string]string{}
	depth, start, name, quoted := 0, 1, "", false
	for i := 0; i < len(object); i++ {
		switch c := object[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[':
			depth++
		case depth == 1 && c == ':':
			name, start = strings.Trim(object[start:i], `"`), i+1
		case depth == 1 && (c == ',' || c == '}'):
			found[name], start = object[start:i], i+1
		case c == '}' || c == ']':
			depth--
		}
	}
	return found
}
