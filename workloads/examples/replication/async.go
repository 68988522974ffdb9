package replication

// async promises that replicas converge, and that a write lasts as long as its primary stays the primary.
// A failover loses what was not yet shipped.
type async struct{ appointed }

func (a async) committed() int { return a.Log.last().Index }
