package history

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/anishathalye/porcupine"
)

func (m Model[S, I, O]) describe(op operation[I, O]) string {
	switch {
	case op.ret == never:
		return fmt.Sprintf("%v, which may have happened", op.input)
	case m.Describe != nil:
		return m.Describe(op.input, op.output)
	}
	return describe(op.input, op.output, false)
}

// text lists operations that were picked from a total.
func (m Model[S, I, O]) text(ops []operation[I, O], total int) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "no order explains these operations (%d of %d):", len(ops), total)
	for _, op := range ops {
		ret := ""
		if op.ret != never {
			ret = strconv.Itoa(op.ret)
		}
		fmt.Fprintf(table, "\n  %d..%s\t%s\t%s", op.call, ret, op.client, m.describe(op))
	}
	_ = table.Flush() // a Builder takes every write
	return text.String()
}

func (m Model[S, I, O]) picture(ops []operation[I, O], budget int) string {
	s := search[S, I, O]{model: m, left: budget}
	model := s.porcupineModel()
	_, info := porcupine.CheckOperationsVerbose(model, porcupineHistory(ops), 0)
	s.left = math.MaxInt // drawing repeats the steps that were found, and panics if one is refused
	var page strings.Builder
	_ = porcupine.Visualize(model, info, &page) // it encodes only strings and numbers, into a Builder
	return page.String()
}

// chunks cuts text into pieces of at most size bytes, between runes, so that each survives JSON.
func chunks(text string, size int) (pieces []string) {
	for len(text) > size {
		n := size
		for n > size-utf8.UTFMax+1 && !utf8.RuneStart(text[n]) {
			n--
		}
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return append(pieces, text)
}
