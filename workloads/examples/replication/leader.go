package replication

import "slices"

// maxEntries keeps a full copy within a datagram. A leader with a longer log refuses requests.
const maxEntries = 64

// A follower is what a leader knows of a peer.
type follower struct {
	addr  string
	heard bool
	last  Position
}

// A request is a client's put or get, waiting for the commit of an index.
type request struct {
	replyTo, key string
	index        int
}

func (r *replica) leads() bool { return r.followers != nil }

// lead opens the generation with an empty entry. Committing that commits all that came before.
func (r *replica) lead() {
	for _, addr := range r.Servers {
		if addr != r.self {
			r.followers = append(r.followers, &follower{addr: addr})
		}
	}
	r.append(write{})
	r.shipToAll()
}

func (r *replica) append(w write) {
	r.Log.Entries = append(r.Log.Entries, entry{Position{r.Generation, r.Log.last().Index + 1}, w})
}

func (r *replica) serve(m message, replyTo string) {
	if !r.leads() || len(r.Log.Entries) >= maxEntries {
		r.send(replyTo, message{Kind: kindRefused})
		return
	}
	if m.Kind == kindPut || r.rules.readsThroughLog() {
		r.append(m.Write)
		if r.rules.committed() < r.Log.last().Index { // else nobody waits, and the next heartbeat will do
			r.shipToAll()
		}
	} else if r.Log.at(r.Log.Commit).Generation == r.Generation { // until then, it may not know all that is committed
		r.send(replyTo, message{Kind: kindOK, Value: r.Log.data()[m.Key]})
		return
	}
	r.waiting = append(r.waiting, request{replyTo, m.Key, r.Log.last().Index})
}

// advance commits what the protocol allows, and answers those who waited for it.
func (r *replica) advance() {
	if !r.leads() {
		return
	}
	r.Log.commit(r.rules.committed())
	for len(r.waiting) > 0 && r.waiting[0].index <= r.Log.Commit {
		r.send(r.waiting[0].replyTo, message{Kind: kindOK, Value: r.Log.data()[r.waiting[0].key]})
		r.waiting = r.waiting[1:]
	}
}

func (r *replica) shipToAll() {
	for _, f := range r.followers {
		r.ship(f)
	}
}

// ship sends what a follower lacks: entries if its log is a retained prefix of the leader's, else a full copy.
func (r *replica) ship(f *follower) {
	m := message{Kind: kindAppend, Commit: r.Log.Commit}
	switch {
	case !f.heard: // the answer to an empty append will tell
	case r.resumes(f.last):
		m.Position, m.Entries = f.last, r.Log.after(f.last.Index)
	default:
		m.Kind, m.Log = kindCopy, new(r.Log)
	}
	r.send(f.addr, m)
}

func (r *replica) resumes(from Position) bool {
	if !r.Log.retains(from.Index) {
		return false
	}
	return r.Log.at(from.Index) == from || r.Bug == ResumeByOffset && from.Index < r.Log.last().Index
}

func (r *replica) acknowledged(addr string, last Position) {
	for _, f := range r.followers {
		if f.addr == addr && (!f.heard || last.compare(f.last) > 0) {
			f.heard, f.last = true, last
			if last != r.Log.last() {
				r.ship(f)
			}
		}
	}
}

// matched returns how much of the leader's log a follower has. An entry of an older generation does not
// count: it could be replaced even when on a majority (figure 8 of the Raft paper).
func (r *replica) matched(f *follower) int {
	if f.last.Generation != r.Generation {
		return 0
	}
	return f.last.Index
}

// onFollowers returns the highest index that at least n followers have.
func (r *replica) onFollowers(n int) int {
	var indexes []int
	for _, f := range r.followers {
		indexes = append(indexes, r.matched(f))
	}
	slices.Sort(indexes)
	return indexes[len(indexes)-n]
}
