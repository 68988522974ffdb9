//go:build linux && (amd64 || arm64)

package kernel

import (
	"github.com/seedsweep/seedsweep/internal/engine/clock"
	"github.com/seedsweep/seedsweep/internal/engine/disk"
	"github.com/seedsweep/seedsweep/internal/engine/draw"
	"github.com/seedsweep/seedsweep/internal/engine/host"
	"github.com/seedsweep/seedsweep/internal/engine/trace"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// An Owner is the engine, as the kernel sees it.
type Owner interface {
	// Refuse reports something that is not simulated, and RefuseCall a whole system call.
	Refuse(what string)
	RefuseCall(number uintptr)
	// Misuse ends the run because the workload is at fault.
	Misuse(message string)
	// DiskBusy says that a machine's disk has begun something that will take a while, for a file unless that is nil.
	DiskBusy(m *Machine, file *disk.Inode, duration int64)
}

// A Kernel serves every machine of a run.
type Kernel struct {
	owner    Owner
	timeline *clock.Timeline
	draws    *draw.Source
	trace    *trace.Recorder
	boot     wire.Boot
	// host is used for anonymous memory, of which mapped bytes have been asked for, and to read the module.
	host    host.Call
	mapped  uintptr
	buffers *hostBuffers

	machines []*Machine
	// shared is the table of the processes that live in the test's. They share memory, so a descriptor can
	// travel from one to another, and only a shared numbering shows when it has.
	shared descriptorTable
	// started counts the processes, and sharedBytes what those with memory of their own have mapped.
	started     int
	sharedBytes uintptr
	// Arena holds what those processes map, and the files that any process maps to share.
	Arena Arena
	// Booting is set while the test's process has yet to fork for its runs, which must share no memory.
	Booting     bool
	strictDisks bool
	conditions  Conditions
	longTail    bool
	// messages and connections count those made.
	messages, connections int
	// Rough is set under Chaos. It lets a write to a TCP connection arrive in pieces of any size.
	Rough bool
	// lossless holds the links that the conditions only delay.
	lossless []*link
	// Delay, if set, has the last word on how long a link's nth packet takes.
	Delay func(from, to *Machine, n, drawn, fixed, longest int64) int64
	// scratch holds the bytes of a vectored call.
	scratch []byte

	handlers handlers
}

// New returns a kernel with no machines.
func New(owner Owner, timeline *clock.Timeline, draws *draw.Source, recorder *trace.Recorder, boot wire.Boot, hostCall host.Call) *Kernel {
	k := &Kernel{owner: owner, timeline: timeline, draws: draws, trace: recorder, boot: boot, host: hostCall}
	k.handlers.fill(table())
	k.SetConditions(Conditions{})
	for range 3 {
		k.shared.add(newDescriptor(nil, newConsole(), 0))
	}
	return k
}

// A Machine is a node's hardware: what outlasts a crash.
type Machine struct {
	// Name is empty for the workload's own machine, which is the first.
	Name  string
	Clock clock.Local
	// Client is set for the workload's machine, and any other that is no part of the system under test.
	Client bool

	kernel *Kernel
	index  int
	key    uint64
	ip     ip
	// powered is false from a power loss until the next process starts.
	powered bool
	// deaths counts the processes that have ended here, and boots the times that the power came on.
	deaths, boots int
	links         []*link
	udp           portTable[*udpSocket]
	tcp           portTable[*tcpSocket]
	// connections holds the established TCP sockets whose peer is on another machine.
	connections []*tcpSocket
	listeners   int
	portHolds   map[uint16][]*portHold
	unixNames   map[string]*unixSocket
	// files is the disk, and memory holds the files that are on none. Each is nil until it is needed.
	files, memory *disk.Disk
	// proc is the directory /proc, and freed the number of the file that went last.
	proc  *disk.Inode
	freed uint64
	// lastStamp is the latest time that a file was given.
	lastStamp int64
	// fifos and watches are found by the ID of an inode.
	fifos   map[uint64]*pipe
	watches map[uint64][]*watch
	// renames counts those, which gives each its cookie.
	renames  uint32
	troubles []*Trouble
	device   device
	mappings []*mapping
	// resident is the machine's part of the test's process. processes are those that have memory of their own and are alive.
	resident    *Process
	processes   []*Process
	fileLocks   []fileLock
	lockWaiters waitQueue
	autobound   int
}

// workloadHost is the host name of the workload's own machine.
const workloadHost = "workload"

// MaxMachines is how many machines have an address.
const MaxMachines = 10_000

// year is the range of the dates on which runs begin.
const year = 365 * 24 * 3600 * second

// AddMachine adds a machine, with the next address in 198.18.0.0/15, which RFC 2544 sets aside for tests.
func (k *Kernel) AddMachine(name string) *Machine {
	m := &Machine{Name: name, Client: name == "", kernel: k, index: len(k.machines), key: draw.Key(1, name)}
	m.Clock.Date = int64(draw.Key(k.boot.Block, "date") % year)
	m.device.machine = m
	m.ip = ipv4(198, 18, byte(m.index/hostsPerOctet), byte(m.index%hostsPerOctet+1))
	k.machines = append(k.machines, m)
	return m
}

// Host returns the machine's host name.
func (m *Machine) Host() string {
	if m.Name == "" {
		return workloadHost
	}
	return m.Name
}

// A habit is something that one Linux machine does and another does not, so the seed chooses.
type habit uint64

const (
	// reusesInodes gives a new file the number of one that has just gone, as ext4 does.
	reusesInodes habit = iota + 1
	// coarseTimes takes the times of files from the last tick, as every kernel before 6.13 does.
	coarseTimes
	// randomPorts lets an ephemeral port come up again at any time.
	randomPorts
)

func (m *Machine) has(h habit) bool { return m.kernel.draws.Aside(draw.Mix(m.key, uint64(h)))&1 == 0 }
