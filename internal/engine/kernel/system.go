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

// systemCall serves the calls that ask about the process and its machine.
func (k *Kernel) systemCall(t *Thread, number uintptr, a *args) (int, syscall.Errno) {
	p := t.Process
	switch number {
	case syscall.SYS_GETPID, syscall.SYS_GETTID, syscall.SYS_GETPGID:
		return ProcessID, 0
	case syscall.SYS_GETPPID:
		return 1, 0
	case syscall.SYS_GETUID, syscall.SYS_GETEUID, syscall.SYS_GETGID, syscall.SYS_GETEGID:
		return userID, 0
	case syscall.SYS_GETGROUPS, syscall.SYS_SCHED_YIELD:
		return 0, 0
	case syscall.SYS_UMASK:
		old := p.umask
		p.umask = uint32(a[0]) & 0o777
		return int(old), 0
	case syscall.SYS_UNAME:
		uname(at[[6][65]byte](a[0]), p.Machine.Host())
		return 0, 0
	case syscall.SYS_PRLIMIT64:
		if a[3] != 0 {
			*at[syscall.Rlimit](a[3]) = limitOf(a[1])
		}
		return 0, 0
	case syscall.SYS_GETRUSAGE:
		*at[syscall.Rusage](a[1]) = syscall.Rusage{}
		return 0, 0
	case syscall.SYS_SCHED_GETAFFINITY:
		mask := bytesAt(a[2], a[1])
		clear(mask)
		return copy(mask, []byte{1<<CPUs - 1, 7: 0}), 0
	case syscall.SYS_CLOCK_GETTIME:
		*at[syscall.Timespec](a[1]) = syscall.NsecToTimespec(k.clockReading(p.Machine, a[0]))
		return 0, 0
	case syscall.SYS_GETTIMEOFDAY:
		*at[syscall.Timeval](a[0]) = syscall.NsecToTimeval(p.Machine.Clock.Wall(k.timeline.Now))
		return 0, 0
	case syscall.SYS_NANOSLEEP:
		d := at[syscall.Timespec](a[0]).Nano()
		k.timeline.After(p.Machine.Clock.After(k.timeline.Now, d)-k.timeline.Now, func() { t.finish(0, 0) })
		return 0, blocked
	case sysGetrandom:
		t.Random.Fill(bytesAt(a[0], a[1]))
		return int(a[1]), 0
	}
	k.owner.RefuseCall(number)
	return 0, syscall.ENOSYS
}

func (k *Kernel) clockReading(m *Machine, id uintptr) int64 {
	const realtime, realtimeCoarse = 0, 5
	if id == realtime || id == realtimeCoarse {
		return m.Clock.Wall(k.timeline.Now)
	}
	return m.Clock.Monotonic(k.timeline.Now)
}

func uname(fields *[6][65]byte, host string) {
	*fields = [6][65]byte{}
	for i, value := range [...]string{"Linux", host, "6.8.0-sim", "#1 SMP", architecture, "(none)"} {
		copy(fields[i][:64], value)
	}
}

func limitOf(resource uintptr) syscall.Rlimit {
	if resource == syscall.RLIMIT_NOFILE {
		return syscall.Rlimit{Cur: 1 << 20, Max: 1 << 20}
	}
	return syscall.Rlimit{Cur: ^uint64(0), Max: ^uint64(0)}
}

func decimal[N ~int | ~uintptr](n N) string { return strconv.Itoa(int(n)) }
