//go:build linux && (amd64 || arm64)

package kernel

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"github.com/seedsweep/seedsweep/internal/engine/host"

	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/rt"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A rig is a kernel with no engine. It is the kernel's Owner, and passes time while a call is blocked.
type rig struct {
	*testing.T
	kernel   *Kernel
	timeline clock.Timeline
	draws    draw.Source
	trace    trace.Recorder
	refused  []string
}

func (r *rig) Refuse(what string)                    { r.refused = append(r.refused, what) }
func (r *rig) RefuseCall(number uintptr)             { r.Refuse(fmt.Sprint("call ", number)) }
func (r *rig) Misuse(message string)                 { r.Fatal("misuse: ", message) }
func (r *rig) DiskBusy(*Machine, *disk.Inode, int64) {}

func newRig(t *testing.T) *rig {
	r := &rig{T: t}
	r.draws.Follow(model.Recipe{{Seed: 1}})
	r.trace.Start(&r.timeline, &r.draws, nil)
	noHost := func(number, _, _, _, _, _, _ uintptr) (result, errno uintptr) {
		t.Fatalf("call %d reached the host", number)
		return 0, 0
	}
	r.kernel = New(r, &r.timeline, &r.draws, &r.trace, wire.Boot{Dir: "/"}, noHost)
	r.kernel.AddMachine("") // the workload's
	return r
}

// advance fires the next event, and tells whether there was one.
func (r *rig) advance() bool {
	if r.timeline.Len() == 0 || r.timeline.Next() == clock.Never {
		return false
	}
	r.timeline.Now = max(r.timeline.Now, r.timeline.Next())
	r.timeline.FireNext()
	return true
}

func (r *rig) settle() {
	for r.advance() {
	}
}

// A program is a process with one thread.
type program struct {
	*rig
	machine *Machine
	thread  Thread
}

func (*program) Wake() {}

func (r *rig) boot(name string) *program { return r.start(r.kernel.AddMachine(name)) }

func (r *rig) start(m *Machine) *program {
	p := &program{rig: r, machine: m}
	random, timing := r.draws.Stream(draw.Key(1, m.Name)), r.draws.Stream(draw.Key(2, m.Name))
	p.thread = Thread{Process: m.Start(), Call: new(rt.Call), Waker: p, Random: &random, Timing: &timing}
	return p
}

// try makes a call and waits for its result. A string or a slice of bytes is passed as its address.
func (p *program) try(number uintptr, arguments ...any) (int, syscall.Errno) {
	p.Helper()
	var pinner runtime.Pinner
	defer pinner.Unpin()
	addressOf := func(b []byte) uintptr {
		pinner.Pin(&b[0])
		return uintptr(unsafe.Pointer(&b[0]))
	}
	c := p.thread.Call
	*c = rt.Call{Number: number}
	for i, argument := range arguments {
		switch v := argument.(type) {
		case int:
			c.Args[i] = uintptr(v)
		case string:
			c.Args[i] = addressOf([]byte(v + "\x00"))
		case []byte:
			c.Args[i] = addressOf(v)
		default:
			p.Fatalf("cannot pass a %T", v)
		}
	}
	for {
		p.kernel.Serve(&p.thread)
		for p.thread.Waiting() {
			if !p.advance() {
				p.Fatalf("call %d blocks for ever", number)
			}
		}
		if c.Errno != rt.Restart {
			return int(c.Result), syscall.Errno(c.Errno)
		}
	}
}

func (p *program) must(number uintptr, arguments ...any) int {
	p.Helper()
	result, err := p.try(number, arguments...)
	if err != 0 {
		p.Fatalf("call %d: %v", number, err)
	}
	return result
}

func (p *program) mustFail(want syscall.Errno, number uintptr, arguments ...any) {
	p.Helper()
	if result, err := p.try(number, arguments...); result != -1 || err != want {
		p.Errorf("call %d: got %d and %q, want %q", number, result, err, want)
	}
}

func (p *program) write(fd int, text string) {
	p.Helper()
	if n := p.must(syscall.SYS_WRITE, fd, text, len(text)); n != len(text) {
		p.Fatalf("wrote %d bytes of %q", n, text)
	}
}

func (p *program) mustRead(fd int, want string) {
	p.Helper()
	buffer := make([]byte, 64)
	n := p.must(syscall.SYS_READ, fd, buffer, len(buffer))
	if got := string(buffer[:n]); got != want {
		p.Errorf("read %q, want %q", got, want)
	}
}

func (p *program) open(path string, flags int) int {
	p.Helper()
	return p.must(syscall.SYS_OPENAT, atCurrentDir, path, flags, 0o644)
}

// address returns the sockaddr_in of one of the program's ports.
func (p *program) address(port byte) []byte {
	ip, _ := p.kernel.Resolve(p.machine.Name)
	return bytesOf(&syscall.RawSockaddrInet4{Family: syscall.AF_INET, Port: uint16(port) << 8, Addr: ip})
}

func TestFiles(t *testing.T) {
	p := newRig(t).boot("a")
	p.mustFail(syscall.ENOENT, syscall.SYS_OPENAT, atCurrentDir, "/tmp/f", syscall.O_RDONLY)
	fd := p.open("/tmp/f", syscall.O_CREAT|syscall.O_RDWR)
	p.write(fd, "hello, world")
	p.must(syscall.SYS_PWRITE64, fd, "j", 1, 0)
	p.mustFail(syscall.EINVAL, syscall.SYS_PWRITE64, fd, "j", 1, -1)
	p.must(syscall.SYS_FTRUNCATE, fd, 5)
	p.must(syscall.SYS_CLOSE, fd)
	p.mustFail(syscall.EBADF, syscall.SYS_FSYNC, fd)

	p.must(syscall.SYS_RENAMEAT, atCurrentDir, "/tmp/f", atCurrentDir, "/tmp/g")
	var st syscall.Stat_t
	p.mustFail(syscall.ENOENT, host.SysFstatat, atCurrentDir, "/tmp/f", bytesOf(&st), 0)
	p.must(host.SysFstatat, atCurrentDir, "/tmp/g", bytesOf(&st), 0)
	if st.Size != 5 {
		t.Errorf("the size is %d, want 5", st.Size)
	}
	fd = p.open("/tmp/g", syscall.O_RDONLY)
	p.mustRead(fd, "jello")
	p.mustRead(fd, "")

	p.boot("b").mustFail(syscall.ENOENT, syscall.SYS_OPENAT, atCurrentDir, "/tmp/g", syscall.O_RDONLY)
}

func TestPowerLossKeepsWhatWasSynced(t *testing.T) {
	p := newRig(t).boot("a")
	fd := p.open("/tmp/f", syscall.O_CREAT|syscall.O_WRONLY)
	p.write(fd, "synced")
	p.must(syscall.SYS_FSYNC, fd)
	p.must(syscall.SYS_FSYNC, p.open("/tmp", syscall.O_RDONLY))
	p.write(fd, " and not")

	p.thread.Process.PowerOff()
	p.machine.LoseUnsynced(disk.Follow([]disk.Damage{{Kind: disk.Cut, Path: "/tmp/f", Back: 9}}))
	p = p.start(p.machine)
	p.mustRead(p.open("/tmp/f", syscall.O_RDONLY), "synced")
}

func TestTCPExchange(t *testing.T) {
	r := newRig(t)
	const delay = time.Millisecond
	r.kernel.SetConditions(Conditions{MinDelay: delay, MaxDelay: delay})
	server, client := r.boot("server"), r.boot("client")
	listener := server.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM, 0)
	server.must(syscall.SYS_BIND, listener, server.address(80), syscall.SizeofSockaddrInet4)
	server.must(syscall.SYS_LISTEN, listener, 1)

	stray := client.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM, 0)
	client.mustFail(syscall.ECONNREFUSED, syscall.SYS_CONNECT, stray, server.address(81), syscall.SizeofSockaddrInet4)
	near := client.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM, 0)
	client.must(syscall.SYS_CONNECT, near, server.address(80), syscall.SizeofSockaddrInet4)
	far := server.must(syscall.SYS_ACCEPT, listener)

	start := r.trace.Elapsed()
	client.write(near, "ping")
	server.mustRead(far, "ping")
	server.write(far, "pong")
	client.mustRead(near, "pong")
	if took := r.trace.Elapsed() - start; took != 2*delay {
		t.Errorf("the round trip took %v, want %v", took, 2*delay)
	}
	server.must(syscall.SYS_CLOSE, far)
	client.mustRead(near, "")
}

func TestDatagramOverACutLink(t *testing.T) {
	r := newRig(t)
	a, b := r.boot("a"), r.boot("b")
	bind := func(p *program) int {
		fd := p.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_NONBLOCK, 0)
		p.must(syscall.SYS_BIND, fd, p.address(53), syscall.SizeofSockaddrInet4)
		return fd
	}
	send := func(from *program, fd int, to *program, text string) {
		from.must(syscall.SYS_SENDTO, fd, text, len(text), 0, to.address(53), syscall.SizeofSockaddrInet4)
		r.settle()
	}
	atA, atB := bind(a), bind(b)

	a.machine.Cut(b.machine, 1)
	send(a, atA, b, "lost")
	b.mustFail(syscall.EAGAIN, syscall.SYS_READ, atB, make([]byte, 8), 8)
	send(b, atB, a, "the other way")
	a.mustRead(atA, "the other way")

	a.machine.Cut(b.machine, -1)
	send(a, atA, b, "healed")
	b.mustRead(atB, "healed")
}

func TestSysinfo(t *testing.T) {
	p := newRig(t).boot("a")
	buffer := make([]byte, unsafe.Sizeof(syscall.Sysinfo_t{}))
	info := (*syscall.Sysinfo_t)(unsafe.Pointer(&buffer[0]))
	p.must(syscall.SYS_SYSINFO, buffer)
	before := info.Uptime
	p.timeline.Now += 5 * second
	p.must(syscall.SYS_SYSINFO, buffer)
	if info.Uptime != before+5 || info.Totalram*uint64(info.Unit) != 16<<30 {
		t.Errorf("5 s after an uptime of %d: %+v", before, *info)
	}
}

func TestRefusedCalls(t *testing.T) {
	p := newRig(t).boot("a")
	var want []string
	for _, number := range []uintptr{syscall.SYS_PTRACE, 511, 512, rt.PollWait - 1, rt.PollUnblock + 1, ^uintptr(0)} {
		p.mustFail(syscall.ENOSYS, number)
		want = append(want, fmt.Sprint("call ", number))
	}
	p.mustFail(syscall.ENOSYS, syscall.SYS_SOCKET, syscall.AF_PACKET, syscall.SOCK_RAW, 0)
	want = append(want, "socket (family 17, type 3)")
	p.mustFail(syscall.ENOENT, syscall.SYS_OPENAT, atCurrentDir, fmt.Sprintf("/proc/%d/smaps", p.must(syscall.SYS_GETPID)), syscall.O_RDONLY)
	want = append(want, "the file /proc/self/smaps")
	p.mustFail(syscall.ENOSYS, sysStatx) // as on an older Linux, so it is not reported
	if !slices.Equal(p.refused, want) {
		t.Errorf("reported %q, want %q", p.refused, want)
	}
}

func TestCutOffThread(t *testing.T) {
	p := newRig(t).boot("a")
	fd := p.open("/tmp/f", syscall.O_CREAT|syscall.O_WRONLY)
	p.thread.CutOff = true
	p.mustFail(syscall.EIO, syscall.SYS_WRITE, fd, "x", 1)
	if got := p.must(rt.PollOpen, fd); got != PollClosing {
		t.Errorf("the poller answered %d, want that the descriptor is closing", got)
	}
	p.must(syscall.SYS_CLOSE, fd)
}

func TestTableListsEachCallOnce(t *testing.T) {
	seen := map[uintptr]bool{}
	for _, e := range table() {
		if seen[e.number] {
			t.Errorf("call %d is listed twice", e.number)
		}
		seen[e.number] = true
	}
}

func TestSendingWithinAMachineTakesTime(t *testing.T) {
	p := newRig(t).boot("a")
	var pair [2]int32
	p.must(syscall.SYS_SOCKETPAIR, syscall.AF_UNIX, syscall.SOCK_STREAM, 0, bytesOf(&pair))
	p.must(syscall.SYS_WRITE, int(pair[0]), make([]byte, 100_000), 100_000)
	if took := p.timeline.Now; took != 102_000 {
		t.Errorf("it took %d ns", took)
	}
}
