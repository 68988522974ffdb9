package stream

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/seedsweep/seedsweep/explorer"
	"github.com/seedsweep/seedsweep/sim"
)

// patience is more than TCP takes to give up on a peer, which is a little over 15 minutes.
const patience = 20 * time.Minute

func TestStreams(t *testing.T) {
	explorer.Test(t, func(w *sim.World) {
		l := &ledger{}
		hosts := []*host{boot(w, "a", l), boot(w, "b", l), boot(w, "c", l)}

		var pending sync.WaitGroup
		w.Chaos()
		w.Repeat(20, map[string]func(){
			"transfer": func() {
				from := sim.Int("from", 0, len(hosts)-1)
				to := (from + sim.Int("hops", 1, len(hosts)-1)) % len(hosts)
				// The largest is more than the buffers at both ends hold.
				size, pieces := 1<<sim.Int("log_size", 0, 19), sim.Int("pieces", 1, 8)
				pending.Go(func() {
					h := hosts[from]
					_ = h.Do(func() { h.process.Load().transfer(hosts[to].Name(), size, pieces) }) // it dies with its node
				})
			},
		})
		w.Calm()

		overdue := time.AfterFunc(patience, func() { sim.Always(false, "every transfer ends once the faults are over") })
		pending.Wait()
		overdue.Stop()
	})
}

// A ledger holds the two flows of each connection, by the number that its dialer sends first.
type ledger struct {
	last        atomic.Uint32
	connections sync.Map
}

type connection struct{ there, back flow }

func (l *ledger) open(size, pieces int) (uint32, *connection) {
	id, piece := l.last.Add(1), (size+pieces-1)/pieces
	c := &connection{flow{id: 2 * id, size: size, piece: piece}, flow{id: 2*id + 1, size: size, piece: piece}}
	l.connections.Store(id, c)
	return id, c
}

// A host is a node, and the process of its latest boot.
type host struct {
	*sim.Node
	process atomic.Pointer[process]
}

type process struct {
	host   *host
	ledger *ledger
}

func (p *process) dead() bool { return !p.host.Alive() || p.host.process.Load() != p }

func boot(w *sim.World, name string, l *ledger) *host {
	h := &host{}
	h.Node = w.Node(name, func(context.Context) {
		p := &process{host: h, ledger: l}
		h.process.Store(p)
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{Port: 7000})
		sim.Always(err == nil, "a node listens", err)
		for {
			conn, err := listener.AcceptTCP()
			sim.Always(err == nil, "a node accepts", err)
			go p.answer(conn)
		}
	})
	return h
}

func (p *process) answer(conn *net.TCPConn) {
	defer conn.Close()
	var header [4]byte
	if _, err := io.ReadFull(conn, header[:]); err != nil {
		return
	}
	found, _ := p.ledger.connections.Load(binary.BigEndian.Uint32(header[:]))
	c, ok := found.(*connection)
	sim.Always(ok, "a stream has no hole", "header", header)
	p.exchange(conn, &c.back, &c.there)
}

// transfer connects again and again, until size bytes have gone each way.
func (p *process) transfer(to string, size, pieces int) {
	for !p.attempt(to, size, pieces) {
		sim.Reachable("a transfer was tried again")
		time.Sleep(200 * time.Millisecond)
	}
}

func (p *process) attempt(to string, size, pieces int) bool {
	conn, err := net.Dial("tcp", to+":7000")
	if err != nil {
		return false
	}
	defer conn.Close()
	id, c := p.ledger.open(size, pieces)
	if _, err := conn.Write(binary.BigEndian.AppendUint32(nil, id)); err != nil {
		return false
	}
	return p.exchange(conn.(*net.TCPConn), &c.there, &c.back)
}
