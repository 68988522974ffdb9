package corpus

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf8"
)

// A text is a string that keeps every byte in JSON: if it is not UTF-8, it is {"base64": "..."}.
type text string

type rawText struct {
	Bytes []byte `json:"base64"`
}

func (t text) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(rawText{Bytes: []byte(t)})
}

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var raw rawText
	err := json.Unmarshal(data, &raw)
	*t = text(raw.Bytes)
	return err
}

// A hash is written in hexadecimal, since many readers of JSON round a 64-bit number.
type hash uint64

func (h hash) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(h)), nil }

func (h *hash) UnmarshalText(data []byte) error {
	n, err := strconv.ParseUint(string(data), 16, 64)
	*h = hash(n)
	return err
}

// each converts the elements of a slice. An empty slice gives nil.
func each[A, B any](from []A, convert func(A) B) (to []B) {
	for _, a := range from {
		to = append(to, convert(a))
	}
	return to
}
