// Package host keeps an embedded store open on a node, so that the clients of a ready-made workload can call it.
package host

import (
	"context"
	"errors"
	"os"
	"regexp"
	"sync"
	"syscall"
	"time"

	"github.com/seedsweep/seedsweep/sim"
	"github.com/seedsweep/seedsweep/workloads"
)

// Opens fails when the store does not open. The library's error follows after ": ", with N for each number.
const Opens = "the store opens"

const dir = "/data"

// A Host is a node, and the store that its latest boot opened.
type Host[DB any] struct {
	node *sim.Node
	// life is nil while the node boots.
	life *life[DB]
}

type life[DB any] struct {
	// calls is held for writing once the store is being closed.
	calls sync.RWMutex
	db    DB
}

// Boot starts the node. Faults that are on may strike while the store is created.
func Boot[DB any](w *sim.World, open func(dir string) (DB, error)) *Host[DB] {
	h := new(Host[DB])
	h.node = w.Node("store", func(context.Context) {
		h.life = nil
		h.life = &life[DB]{db: mustOpen(open)}
	})
	return h
}

// Start is Boot, and returns once the new store is on its disk.
func Start[DB any](w *sim.World, open func(dir string) (DB, error)) *Host[DB] {
	h := Boot(w, open)
	h.Await(Sync)
	return h
}

// Await calls f on the node once the store has been created. No faults may be on.
func (h *Host[DB]) Await(f func()) {
	err := h.Do(func(DB) error {
		f()
		return nil
	})
	sim.Always(err == nil, "the store is created", err)
}

var numbers = regexp.MustCompile(`\d+`)

func mustOpen[DB any](open func(dir string) (DB, error)) (db DB) {
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		db, err = open(dir)
	}
	Check(Opens, err)
	return db
}

// Check fails the run on an error, under a name of its own for each. If the disk is to blame it ends the process
// instead, which the simulation excuses.
func Check(name string, err error) {
	if errors.Is(err, syscall.EIO) || errors.Is(err, syscall.ENOSPC) {
		panic(err)
	} else if err != nil {
		sim.Unreachable(name + ": " + numbers.ReplaceAllString(err.Error(), "N"))
	}
}

// Do calls f on the node, once the store is open.
func (h *Host[DB]) Do(f func(DB) error) error {
	return h.onNode(func(l *life[DB]) error {
		l.calls.RLock()
		defer l.calls.RUnlock()
		return f(l.db)
	})
}

// Reopen closes the store between calls, and boots the node again.
func (h *Host[DB]) Reopen(shut func(DB) error) {
	_ = h.onNode(func(l *life[DB]) error { // the next boot must cope with a failure
		l.calls.Lock()
		return shut(l.db)
	})
	h.node.Restart()
}

func (h *Host[DB]) onNode(f func(*life[DB]) error) error {
	err := workloads.ErrRejected
	down := h.node.Do(func() {
		for h.life == nil {
			time.Sleep(time.Millisecond)
		}
		err = sim.ErrDown // if the node dies within f
		err = f(h.life)
	})
	if down != nil && err == nil {
		return down
	}
	return err
}

// Often makes a family's faults short and many, because a call to a node that is down tests nothing.
func Often(family sim.Fault) sim.Fault {
	return family.Every(100 * time.Millisecond).For(10 * time.Millisecond)
}
