// Package primary is a small key-value store over UDP: one primary takes writes and copies them to its
// replicas. It is ordinary Go that knows nothing of seedsweep; the workloads are in its tests.
//
// An asynchronous primary acknowledges a write before copying it, and so loses it if a replica is
// promoted in between. A synchronous one does not.
package primary

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net"
	"sync"
	"time"
)

const (
	// lag is how long an asynchronous primary collects writes before it copies them.
	lag         = 100 * time.Millisecond
	copyTimeout = 20 * time.Millisecond
)

// A State is the store's contents. Of two states, the one with the later Epoch, or else Version, wins.
type State struct {
	Epoch, Version int
	Data           map[int]int
}

// A Disk is what a server keeps through a crash.
type Disk struct {
	State
	Primary bool
}

// Config says how a server runs.
type Config struct {
	Disk *Disk
	// Replicas are the addresses that the server copies to while it is the primary.
	Replicas []string
	// Synchronous has every replica confirm a write before the server acknowledges it.
	Synchronous bool
}

// A Server is a primary or a replica.
type Server struct {
	config Config
	dirty  chan struct{}
	mu     sync.Mutex // guards config.Disk
}

// NewServer returns a server that goes on from what is on its disk.
func NewServer(config Config) *Server {
	s := &Server{config: config, dirty: make(chan struct{}, 1)}
	s.copyLater() // a crash may have cut a copy short
	return s
}

// Serve answers requests at addr until ctx is done.
func (s *Server) Serve(ctx context.Context, addr string) error {
	conn, err := net.ListenPacket("udp", addr)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	go s.copyInBackground(ctx)
	buf := make([]byte, maxMessage)
	for {
		n, from, err := conn.ReadFrom(buf)
		if ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		var request message
		if json.Unmarshal(buf[:n], &request) == nil {
			_, _ = conn.WriteTo(s.handle(request).encode(), from) // a lost reply is a timeout
		}
	}
}

func (s *Server) handle(request message) (reply message) {
	switch request.Op {
	case "put":
		reply.Refused = s.Put(request.Key, request.Value) != nil
	case "get":
		reply.Value = s.Get(request.Key)
	case "promote":
		s.Promote()
	case "copy":
		reply.Refused = !s.adopt(request.State)
	}
	return reply
}

// Put raises a key's value; a late, smaller one changes nothing. Returning nil acknowledges the write.
func (s *Server) Put(key, value int) error {
	s.mu.Lock()
	disk := s.config.Disk
	if !disk.Primary {
		s.mu.Unlock()
		return errRefused
	}
	if disk.Data == nil {
		disk.Data = map[int]int{}
	}
	disk.Data[key] = max(disk.Data[key], value)
	disk.Version++
	s.mu.Unlock()

	if s.config.Synchronous {
		return s.copyNow()
	}
	s.copyLater()
	return nil
}

// Get returns a key's value, or zero.
func (s *Server) Get(key int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.config.Disk.Data[key]
}

// Promote makes a replica the primary of a new epoch, which shuts the old primary out.
func (s *Server) Promote() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if disk := s.config.Disk; !disk.Primary {
		disk.Primary = true
		disk.Epoch++
	}
}

// adopt takes a primary's state, unless that primary has been replaced.
func (s *Server) adopt(state State) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	disk := s.config.Disk
	if state.Epoch > disk.Epoch || state.Epoch == disk.Epoch && state.Version > disk.Version {
		disk.State = state
	}
	return state.Epoch == disk.Epoch
}

func (s *Server) copyLater() {
	select {
	case s.dirty <- struct{}{}:
	default:
	}
}

func (s *Server) copyInBackground(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.dirty:
		}
		time.Sleep(lag)
		if err := s.copyNow(); err != nil && !errors.Is(err, errRefused) {
			s.copyLater()
		}
	}
}

// copyNow sends the state to every replica, and returns nil if they all have it.
func (s *Server) copyNow() (err error) {
	s.mu.Lock()
	disk := *s.config.Disk
	disk.Data = maps.Clone(disk.Data)
	s.mu.Unlock()
	if !disk.Primary {
		return errRefused
	}
	for _, replica := range s.config.Replicas {
		_, callErr := call(replica, message{Op: "copy", State: disk.State}, copyTimeout)
		err = errors.Join(err, callErr)
	}
	return err
}
