package replication

// shipping promises that acknowledged writes survive. One standby has each on its disk, so a failover must
// hear from both, and promote the one that is ahead. Reads may be stale, even a primary's.
type shipping struct{ appointed }

func (s shipping) committed() int { return s.onFollowers(1) }
