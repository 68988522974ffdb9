package replication

import (
	"errors"
	"time"
)

// ErrRefused is the answer of a server that does not lead, or has too much uncommitted.
var ErrRefused = errors.New("the server refused the request")

// A Client makes one request at a time. It tries each server once, starting with the last that answered.
type Client struct {
	// Name must be unique among a cluster's clients.
	Name    string
	Servers []string
	// Timeout is for each server.
	Timeout time.Duration

	serial, current int
}

// Put writes a value. With an error, the write may or may not happen.
func (c *Client) Put(key string, value int) error {
	c.serial++
	_, err := c.call(message{Kind: kindPut, Write: write{Client: c.Name, Serial: c.serial, Key: key, Value: value}})
	return err
}

// Get reads a value, or zero, from a server that takes itself for the leader.
func (c *Client) Get(key string) (int, error) {
	reply, err := c.call(message{Kind: kindGet, Key: key})
	return reply.Value, err
}

// Current returns the server that answered last.
func (c *Client) Current() string { return c.Servers[c.current] }

func (c *Client) call(request message) (reply message, err error) {
	err = errors.New("the client has no servers")
	for range c.Servers {
		if reply, err = call(c.Servers[c.current], request, c.Timeout); err == nil {
			break
		}
		c.current = (c.current + 1) % len(c.Servers)
	}
	return reply, err
}

// Inspect asks one server for its status.
func Inspect(addr string) (Status, error) {
	reply, err := call(addr, message{Kind: kindStatus}, 2*Tick)
	if err != nil {
		return Status{}, err
	}
	if reply.Status == nil {
		return Status{}, errors.New("the reply has no status")
	}
	return *reply.Status, nil
}
