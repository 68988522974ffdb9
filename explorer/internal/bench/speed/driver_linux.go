package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"time"
)

// These measure the explore command itself, in a module of one small test.

var start = time.Now()

// wall is for figures that are about waiting.
func wall() time.Duration { return time.Since(start) }

func (b bench) explore() string { return filepath.Join(b.dir, "explore") }

func (b bench) writeTest(edition int) error {
	text := fmt.Sprintf("package m\n\nimport \"testing\"\n\nfunc TestSmall(t *testing.T) { t.Log(%d) }\n", edition)
	return os.WriteFile(filepath.Join(b.dir, "m_test.go"), []byte(text), 0o666)
}

func (b bench) module() error {
	return errors.Join(
		b.command("", nil, "go", "build", "-o", b.explore(), "./cmd/explore"),
		os.WriteFile(filepath.Join(b.dir, "go.mod"), []byte("module m\n\ngo 1.26\n"), 0o666),
		b.writeTest(0),
		b.command(b.dir, nil, b.explore(), "--seeds", "0"))
}

func (b bench) workers() error {
	if err := b.module(); err != nil {
		return err
	}
	sweep := func(workers string) func() error {
		return func() error { return b.command(b.dir, nil, b.explore(), "--seeds", "0..10000", "--workers", workers) }
	}
	m, err := compare(wall, sweep("1"), sweep("2"))
	if err == nil {
		report("One worker against two", m, 1)
	}
	return err
}

func (b bench) edit() error {
	if err := b.module(); err != nil {
		return err
	}
	after := func(name string, args ...string) func() error {
		return func() error {
			return errors.Join(b.writeTest(int(time.Now().UnixNano())), b.command(b.dir, nil, name, args...))
		}
	}
	m, err := compare(wall, after(b.explore(), "--seeds", "0"), after("go", "test", "-c"))
	if err == nil {
		report("From an edit to a run", m, 1)
	}
	return err
}

var peakMemory = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// memory reads the driver's own peak as it runs, since that of a finished process includes the compiler's.
func (b bench) memory() error {
	if err := b.module(); err != nil {
		return err
	}
	for _, seeds := range []string{"10_000", "1_000_000"} {
		cmd := exec.CommandContext(b.ctx, b.explore(), "--seeds", "0.."+seeds)
		cmd.Dir = b.dir
		if err := cmd.Start(); err != nil {
			return err
		}
		peak := 0
		for ; ; time.Sleep(20 * time.Millisecond) {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			match := peakMemory.FindSubmatch(status)
			if match == nil {
				break
			}
			peak, _ = strconv.Atoi(string(match[1]))
		}
		if err := cmd.Wait(); err != nil {
			return err
		}
		fmt.Printf("%-28s %.1f MB\n", "Driver at "+seeds+" seeds", float64(peak)/1000)
	}
	return nil
}
