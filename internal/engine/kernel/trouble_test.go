//go:build linux && (amd64 || arm64)

package kernel

import (
	"syscall"
	"testing"

	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/host"
	"github.com/seedsweep/seedsweep/internal/model"
)

func TestEveryOpenFileHearsOfAFailedSync(t *testing.T) {
	p := newRig(t).boot("a")
	first := p.open("/tmp/f", syscall.O_CREAT|syscall.O_RDWR)
	second := p.open("/tmp/f", syscall.O_RDWR)
	p.write(first, "lost")
	p.machine.Trouble(Trouble{Kind: model.SyncError, Left: 1, Cached: true})
	p.mustFail(syscall.EIO, syscall.SYS_FSYNC, second)
	p.must(syscall.SYS_FSYNC, p.open("/tmp/f", syscall.O_RDWR))
	p.mustFail(syscall.EIO, syscall.SYS_FSYNC, first)
	p.must(syscall.SYS_FSYNC, first)
	p.mustRead(second, "lost")
}

func TestAKillCutsALongWriteAtAPage(t *testing.T) { killWithinAWrite(t, false) }

func TestAKillCutsAnAppendToAMappedFile(t *testing.T) { killWithinAWrite(t, true) }

func killWithinAWrite(t *testing.T, mapped bool) {
	const size = 100 * disk.PageSize
	p := newRig(t).boot("a")
	fd, data := p.open("/tmp/f", syscall.O_CREAT|syscall.O_RDWR), make([]byte, size)
	if mapped {
		// The rig has no host to take memory from, so this mapping is empty, and another process's.
		p.write(fd, string(make([]byte, 2*disk.PageSize)))
		file := p.thread.Process.lastWrite.file
		p.machine.mappings = append(p.machine.mappings, &mapping{file: file, shared: true, owner: new(Process)})
	}
	if _, err := p.kernel.write(&p.thread, uintptr(fd), data); err != blocked {
		t.Fatal(err)
	}
	p.timeline.Now += (p.timeline.Next() - p.timeline.Now) / 2
	p.thread.Abandon()
	p.thread.Process.Kill()
	p = p.start(p.machine)
	var st syscall.Stat_t
	p.must(host.SysFstatat, atCurrentDir, "/tmp/f", bytesOf(&st), 0)
	if st.Size%disk.PageSize != 0 || st.Size < size/3 || st.Size > size*2/3 {
		t.Errorf("%d of %d bytes were written", st.Size, size)
	}
}

func TestRunningOutOfDescriptors(t *testing.T) {
	p := newRig(t).boot("a")
	undo := p.machine.Trouble(Trouble{Kind: model.NoDescriptors, Left: 9})
	p.mustFail(syscall.EMFILE, syscall.SYS_OPENAT, atCurrentDir, "/tmp/f", syscall.O_CREAT|syscall.O_EXCL)
	p.mustFail(syscall.EMFILE, syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM)
	undo()
	p.open("/tmp/f", syscall.O_CREAT|syscall.O_EXCL)
}

func TestLookupsOfOtherMachinesGoWrong(t *testing.T) {
	r := newRig(t)
	a, _ := r.boot("a").machine, r.boot("b")
	a.Trouble(Trouble{Kind: model.LookupError, Left: 1})
	a.Trouble(Trouble{Kind: model.SlowLookup, Left: 1})
	own, other := [4]byte{198, 18, 0, 2}, [4]byte{198, 18, 0, 3}
	got := [...]Answer{a.LookUp("a"), a.LookUp("b"), a.LookUp("b"), a.LookUp("b")}
	if want := [...]Answer{{IP: own, Found: true}, {Failed: true}, {IP: other, Found: true, Delay: lookupTimeout}, {IP: other, Found: true}}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAThrottleSetsHowLongBytesTake(t *testing.T) {
	const size = 100_000
	r := newRig(t)
	server, client := r.boot("a"), r.boot("b")
	listener := server.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM)
	server.must(syscall.SYS_BIND, listener, server.address(80), syscall.SizeofSockaddrInet4)
	server.must(syscall.SYS_LISTEN, listener, 1)
	near := client.must(syscall.SYS_SOCKET, syscall.AF_INET, syscall.SOCK_STREAM)
	client.must(syscall.SYS_CONNECT, near, server.address(80), syscall.SizeofSockaddrInet4)
	far := server.must(syscall.SYS_ACCEPT, listener)
	transfer := func() int64 {
		began := r.timeline.Now
		client.must(syscall.SYS_WRITE, near, make([]byte, size), size)
		server.must(syscall.SYS_RECVFROM, far, make([]byte, size), size, syscall.MSG_WAITALL)
		return r.timeline.Now - began
	}
	client.machine.Throttle(server.machine, 80, 1)
	if took := transfer(); took < 10*second || took > 11*second {
		t.Errorf("800 kilobits took %d ms at 80 a second", took/millisecond)
	}
	client.machine.Throttle(server.machine, 80, -1)
	if took := transfer(); took > second/10 {
		t.Errorf("they took %d ms once the fault had ended", took/millisecond)
	}
}
