package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/seedsweep/seedsweep/explorer/sweep"
)

const redrawEvery = 100 * time.Millisecond

// A Bar is one line of a terminal that says what is going on. A nil Bar shows nothing.
type Bar struct {
	out   io.Writer
	width func() int

	mu           sync.Mutex
	began, drawn time.Time
	activity     string
}

// NewBar returns a bar on the file, or nil if that is not a terminal which can redraw a line.
func NewBar(file *os.File) *Bar {
	fd := int(file.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" {
		return nil
	}
	return &Bar{out: file, width: func() int {
		if width, _, err := term.GetSize(fd); err == nil && width > 0 {
			return width
		}
		return 80
	}}
}

// Status shows a line of text.
func (b *Bar) Status(text string) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw(text)
}

// Clear empties the line, so that something else can be printed.
func (b *Bar) Clear() { b.Status("") }

// Progress shows how far a sweep is.
func (b *Bar) Progress(p sweep.Progress) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.began.IsZero() {
		b.began = now
	}
	if now.Sub(b.drawn) < redrawEvery && p.Activity == b.activity {
		return
	}
	b.drawn, b.activity = now, p.Activity

	const cells = 20
	filled := int(p.Fraction * cells)
	line := fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("=", filled), strings.Repeat(" ", cells-filled), int(p.Fraction*100), count(p.Runs, "run"))
	if p.Failures > 0 {
		line += ", " + count(p.Failures, "failure")
	}
	if elapsed := now.Sub(b.began).Seconds(); p.Activity != "" {
		line += "  " + p.Activity
	} else if elapsed >= 1 {
		line += fmt.Sprintf("  %.0f/s", float64(p.Runs)/elapsed)
	}
	b.draw(line + "  " + p.Test)
}

func (b *Bar) draw(text string) {
	// A line that wraps could not be erased. Outside ASCII, a character may take two columns.
	room := b.width() - 1
	text = Plain(oneLine(text))
	for i, r := range text {
		if room--; r > '~' {
			room--
		}
		if room < 0 {
			text = text[:i]
			break
		}
	}
	fmt.Fprintf(b.out, "\r\x1b[K%s", text)
}
