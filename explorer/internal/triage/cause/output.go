package cause

import (
	"strings"

	"github.com/seedsweep/seedsweep/internal/model"
)

// Output returns all that a traced run printed.
func Output(events []model.Event) string {
	var output strings.Builder
	for _, e := range events {
		if e.Kind == model.OutputEvent && len(e.Details) > 0 {
			output.WriteString(e.Details[0].Value)
		}
	}
	return output.String()
}

// LastOutput returns the last lines that a traced run printed. A program that exits says why there.
func LastOutput(events []model.Event) string {
	const keep = 30
	lines := strings.Split(strings.TrimRight(Output(events), "\n"), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "\n")
}
