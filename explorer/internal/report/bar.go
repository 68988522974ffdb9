package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/seedsweep/seedsweep/explorer/internal/result"
)

const (
	redrawEvery = 100 * time.Millisecond
	// A log gets a line this often, and one for any activity that has taken slowActivity.
	lineEvery    = 30 * time.Second
	slowActivity = 10 * time.Second
)

// A Bar is one line of a terminal that says what is going on, or in a log, a plain line now and then.
// A nil Bar shows nothing.
type Bar struct {
	out io.Writer
	// width is nil for a log.
	width func() int
	// slow runs from the first status that a log has not heard of, and then prints the latest.
	slow   *time.Timer
	status string

	mu           sync.Mutex
	began, drawn time.Time
	activity     string
	// first is not zero for a sweep that was resumed.
	first result.Progress
}

// NewBar returns a bar on the file.
func NewBar(file *os.File) *Bar {
	fd := int(file.Fd())
	if !term.IsTerminal(fd) || os.Getenv("TERM") == "dumb" {
		return &Bar{out: file}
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
	if b.width != nil {
		b.draw(text)
		return
	}
	b.status = text
	switch {
	case text == "" && b.slow != nil:
		b.slow.Stop()
		b.slow = nil
	case text != "" && b.slow == nil:
		b.slow = time.AfterFunc(slowActivity, b.logStatus)
	}
}

func (b *Bar) logStatus() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.status != "" {
		printf(b.out, "%s\n", oneLine(b.status))
	}
	b.slow = nil
}

// Clear empties the line, so that something else can be printed.
func (b *Bar) Clear() { b.Status("") }

// Progress shows how far a sweep is.
func (b *Bar) Progress(p result.Progress) {
	if b == nil {
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.began.IsZero() {
		b.began, b.first = now, p
	}
	// A log hears of a long run once it counts as a slow activity, and then as often as of anything.
	newlySlow := p.Waiting >= slowActivity && b.activity != p.Activity
	if b.width == nil && min(now.Sub(b.began), now.Sub(b.drawn)) < lineEvery && !newlySlow || now.Sub(b.drawn) < redrawEvery && p.Activity == b.activity {
		return
	}
	b.drawn, b.activity = now, p.Activity

	const cells = 20
	filled := int(p.Fraction * cells)
	line := fmt.Sprintf("[%s%s] %3d%%  %s", strings.Repeat("=", filled), strings.Repeat(" ", cells-filled), int(p.Fraction*100), count(p.Runs, "run"))
	if p.Failures > 0 {
		line += ", " + count(p.Failures, "failure")
	}
	elapsed := now.Sub(b.began).Seconds()
	if p.Activity != "" {
		line += "  " + p.Activity
		if p.Waiting > 0 {
			line += ": " + p.Waiting.Round(time.Second).String()
		}
	} else if elapsed >= 1 {
		line += fmt.Sprintf("  %.0f/s", float64(p.Runs-b.first.Runs)/elapsed)
		if done := p.Fraction - b.first.Fraction; done > 1e-6 {
			line += fmt.Sprintf(", %v left", time.Duration(elapsed*(1-p.Fraction)/done)*time.Second)
		}
	}
	line += "  " + p.Test
	if b.width == nil {
		printf(b.out, "%s\n", oneLine(line))
	} else {
		b.draw(line)
	}
}

func (b *Bar) draw(text string) {
	// A line that wraps could not be erased. Outside ASCII, a character may take two columns.
	room := b.width() - 1
	text = Plain(oneLine(text))
	for i, r := range text {
		room--
		if r > '~' {
			room--
		}
		if room < 0 {
			text = text[:i]
			break
		}
	}
	fmt.Fprintf(b.out, "\r\x1b[K%s", text)
}
