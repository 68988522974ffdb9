package primary

import (
	"encoding/json"
	"errors"
	"net"
	"time"
)

const (
	clientTimeout = 100 * time.Millisecond
	maxMessage    = 1400
)

var errRefused = errors.New("the server refused the request")

// A Client talks to Primary until that fails to answer, and then promotes Standby for good.
type Client struct {
	Primary, Standby string
}

// Put writes a value. With an error, the write may or may not have happened.
func (c *Client) Put(key, value int) error {
	_, err := c.call(message{Op: "put", Key: key, Value: value})
	return err
}

// Get reads a value.
func (c *Client) Get(key int) (int, error) {
	reply, err := c.call(message{Op: "get", Key: key})
	return reply.Value, err
}

func (c *Client) call(request message) (message, error) {
	reply, err := call(c.Primary, request, clientTimeout)
	if err == nil || errors.Is(err, errRefused) || c.Primary == c.Standby {
		return reply, err
	}
	c.Primary = c.Standby
	if _, err := call(c.Primary, message{Op: "promote"}, clientTimeout); err != nil {
		return message{}, err
	}
	return call(c.Primary, request, clientTimeout)
}

// A message is a request or its reply, in one datagram.
type message struct {
	Op         string `json:",omitzero"`
	Key, Value int    `json:",omitzero"`
	State      State  `json:",omitzero"`
	Refused    bool   `json:",omitzero"`
}

func (m message) encode() []byte {
	data, _ := json.Marshal(m) // every field has an encoding
	return data
}

// call uses a socket of its own, so that a late reply cannot be taken for another request's.
func call(addr string, request message, timeout time.Duration) (reply message, err error) {
	conn, err := net.Dial("udp", addr)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(timeout)); err != nil {
		return reply, err
	}
	if _, err := conn.Write(request.encode()); err != nil {
		return reply, err
	}
	buf := make([]byte, maxMessage)
	n, err := conn.Read(buf)
	if err == nil {
		err = json.Unmarshal(buf[:n], &reply)
	}
	if err == nil && reply.Refused {
		err = errRefused
	}
	return reply, err
}
