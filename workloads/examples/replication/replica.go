package replication

// A replica is a server's logic, with no input or output of its own. This file has what it does in any
// role, and leader.go the rest.
type replica struct {
	Config
	durable
	self   string
	rules  rules
	outbox []envelope
	// followers and waiting are empty unless it leads.
	followers []*follower
	waiting   []request
	// stale and copies are for Status.
	stale, copies int
}

type envelope struct {
	to string
	message
}

// Status is what one server believes.
type Status struct {
	Generation int
	Leader     bool
	Last       Position
	// Data is what is committed, up to the index Commit. To look at it is a local read.
	Commit int
	Data   map[string]int
	// Stale counts the messages of an older generation that it has refused since it started, and Copies
	// the full copies that it has installed.
	Stale, Copies int
}

func newReplica(config Config, self string, state durable) *replica {
	r := &replica{Config: config, durable: state, self: self}
	r.rules = config.Protocol.rules(r)
	return r
}

func (r *replica) send(to string, m message) {
	m.From, m.Generation = r.self, r.Generation
	r.outbox = append(r.outbox, envelope{to, m})
}

func (r *replica) tick() {
	r.rules.tick()
	r.advance()
	r.shipToAll()
}

// receive handles a message, whose answer should go to replyTo.
func (r *replica) receive(m message, replyTo string) {
	switch {
	case m.Kind == kindStatus:
		r.send(replyTo, message{Kind: kindOK, Status: &Status{
			Generation: r.Generation, Leader: r.leads(), Last: r.Log.last(), Commit: r.Log.Commit, Data: r.Log.data(),
			Stale: r.stale, Copies: r.copies,
		}})
	case m.Kind == kindPut || m.Kind == kindGet:
		r.serve(m, replyTo)
	case m.Generation < r.Generation:
		r.stale++
		if m.Kind != kindRefused {
			r.send(replyTo, message{Kind: kindRefused}) // its generation deposes the sender
		}
	default:
		r.join(m.Generation)
		r.replicate(m, replyTo)
	}
	r.advance()
}

// join moves to a generation, as a follower if it is a newer one. Waiting clients are left to time out,
// since their entries may yet be committed.
func (r *replica) join(generation int) {
	if generation > r.Generation {
		r.Generation, r.Vote, r.followers, r.waiting = generation, "", nil, nil
	}
}

func (r *replica) replicate(m message, replyTo string) {
	r.rules.receive(m)
	switch m.Kind {
	case kindAppend, kindCopy:
		r.follow(m)
		r.send(replyTo, message{Kind: kindAck, Position: r.Log.last()})
	case kindAck:
		r.acknowledged(m.From, m.Position)
	case kindFence, kindPromote:
		r.send(replyTo, message{Kind: kindOK, Position: r.Log.last()})
	}
}

func (r *replica) follow(m message) {
	if m.Log != nil && m.Log.last().compare(r.Log.last()) > 0 { // a late copy must not undo what was acknowledged
		r.Log = *m.Log
		r.copies++
	}
	r.Log.extend(m.Position, m.Entries)
	// Only an entry of this generation shows that the log is the leader's.
	if last := r.Log.last(); last.Generation == r.Generation {
		r.Log.commit(min(m.Commit, last.Index))
	}
}
