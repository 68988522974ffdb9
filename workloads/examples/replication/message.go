package replication

import (
	"encoding/json"
	"net"
	"time"
)

const maxMessage = 16 << 10

type kind string

const (
	// From a client, and the answers.
	kindPut     kind = "put"
	kindGet     kind = "get"
	kindStatus  kind = "status"
	kindOK      kind = "ok"
	kindRefused kind = "refused"
	// Between a leader and its followers.
	kindAppend kind = "append"
	kindCopy   kind = "copy"
	kindAck    kind = "ack"
	// Between the controller and servers.
	kindFence   kind = "fence"
	kindPromote kind = "promote"
	kindInSync  kind = "insync"
	// Between Raft nodes.
	kindCampaign kind = "campaign"
	kindVote     kind = "vote"
)

// A message is one datagram. Its kind says which other fields count.
type message struct {
	Kind       kind
	From       string `json:",omitzero"`
	Generation int    `json:",omitzero"`
	// Position is the one before Entries in an append, and otherwise the sender's last.
	Position Position   `json:",omitzero"`
	Entries  []entry    `json:",omitzero"`
	Commit   int        `json:",omitzero"`
	Log      *log       `json:",omitzero"`
	Write    write      `json:",omitzero"`
	Key      string     `json:",omitzero"`
	Value    int        `json:",omitzero"`
	InSync   membership `json:",omitzero"`
	Status   *Status    `json:",omitzero"`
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
	if err == nil && reply.Kind == kindRefused {
		err = ErrRefused
	}
	return reply, err
}
