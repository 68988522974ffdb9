package replication

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"
)

// Serve runs the server whose address is self, with its state in the file at path, until ctx is done or
// the disk fails. It always starts as a follower.
func Serve(ctx context.Context, config Config, self, path string) error {
	conn, err := net.ListenPacket("udp", self)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	s := server{conn: conn, disk: disk{file: file}, addresses: map[string]net.Addr{}}
	state, err := s.disk.load()
	if err != nil {
		return err
	}
	if err := s.run(newReplica(config, self, state)); ctx.Err() == nil {
		return err
	}
	return nil
}

// A server does a replica's input and output.
type server struct {
	conn      net.PacketConn
	disk      disk
	addresses map[string]net.Addr
}

func (s *server) run(r *replica) error {
	buf := make([]byte, maxMessage)
	for {
		if err := s.conn.SetReadDeadline(time.Now().Add(Tick)); err != nil {
			return err
		}
		r.tick()
		for {
			// Nothing is said before the state that it speaks of is durable.
			if err := s.disk.save(&r.durable); err != nil {
				return err
			}
			s.send(r.outbox)
			r.outbox = nil
			n, from, err := s.conn.ReadFrom(buf)
			if errors.Is(err, os.ErrDeadlineExceeded) {
				break
			} else if err != nil {
				return err
			}
			var m message
			if json.Unmarshal(buf[:n], &m) == nil {
				r.receive(m, from.String())
			}
		}
	}
}

// send ignores errors: to a protocol, each is a lost datagram.
func (s *server) send(outbox []envelope) {
	for _, e := range outbox {
		if s.addresses[e.to] == nil {
			addr, err := net.ResolveUDPAddr("udp", e.to)
			if err != nil {
				continue
			}
			s.addresses[e.to] = addr
		}
		_, _ = s.conn.WriteTo(e.encode(), s.addresses[e.to])
	}
}
