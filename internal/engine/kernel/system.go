//go:build linux && (amd64 || arm64)

package kernel

import (
	"strconv"
	"syscall"
)

// Every process, on every machine, has the same ids.
const (
	// ProcessID is above the most that Linux gives out, so it can name no real process.
	ProcessID = 1<<22 + 1
	userID    = 1000
	// CPUs is how many processors a machine seems to have.
	CPUs = 4
)

func (c call) umask() (int, syscall.Errno) {
	p := c.t.Process
	old := p.umask
	p.umask = uint32(c.a[0]) & 0o777
	return int(old), 0
}

func (c call) uname() (int, syscall.Errno) {
	fields := at[[6][65]byte](c.a[0])
	*fields = [6][65]byte{}
	for i, value := range [...]string{"Linux", c.t.Process.Machine.Host(), "6.8.0-sim", "#1 SMP", architecture, "(none)"} {
		copy(fields[i][:64], value)
	}
	return 0, 0
}

func (c call) prlimit() (int, syscall.Errno) {
	if c.a[3] != 0 {
		*at[syscall.Rlimit](c.a[3]) = limitOf(c.a[1])
	}
	return 0, 0
}

func (c call) getrusage() (int, syscall.Errno) {
	*at[syscall.Rusage](c.a[1]) = syscall.Rusage{}
	return 0, 0
}

func (c call) schedGetaffinity() (int, syscall.Errno) {
	mask := bytesAt(c.a[2], c.a[1])
	clear(mask)
	return copy(mask, []byte{1<<CPUs - 1, 7: 0}), 0
}

func (c call) clockGettime() (int, syscall.Errno) {
	*at[syscall.Timespec](c.a[1]) = syscall.NsecToTimespec(c.k.clockReading(c.t.Process.Machine, c.a[0]))
	return 0, 0
}

func (c call) gettimeofday() (int, syscall.Errno) {
	*at[syscall.Timeval](c.a[0]) = syscall.NsecToTimeval(c.t.Process.Machine.Clock.Wall(c.k.timeline.Now))
	return 0, 0
}

func (c call) nanosleep() (int, syscall.Errno) {
	now := c.k.timeline.Now
	end := c.t.Process.Machine.Clock.After(now, at[syscall.Timespec](c.a[0]).Nano())
	c.k.timeline.After(end-now, func() { c.t.finish(0, 0) })
	return 0, blocked
}

func (c call) getrandom() (int, syscall.Errno) {
	c.t.Random.Fill(bytesAt(c.a[0], c.a[1]))
	return int(c.a[1]), 0
}

func (k *Kernel) clockReading(m *Machine, id uintptr) int64 {
	const realtime, realtimeCoarse = 0, 5
	if id == realtime || id == realtimeCoarse {
		return m.Clock.Wall(k.timeline.Now)
	}
	return m.Clock.Monotonic(k.timeline.Now)
}

func limitOf(resource uintptr) syscall.Rlimit {
	if resource == syscall.RLIMIT_NOFILE {
		return syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}
	}
	return syscall.Rlimit{Cur: ^uint64(0), Max: ^uint64(0)}
}

func decimal[N ~int | ~uintptr](n N) string { return strconv.Itoa(int(n)) }
