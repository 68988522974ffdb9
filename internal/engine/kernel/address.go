//go:build linux && (amd64 || arm64)

package kernel

import (
	"slices"
	"strings"
	"syscall"
)

// An ip is an IPv6 address, or an IPv4 address mapped into one.
type ip [16]byte

// hostsPerOctet keeps addresses from ending in 0 or 255.
const hostsPerOctet = 250

var (
	anyIPv4      = ip{10: 0xff, 11: 0xff}
	loopbackIPv4 = ip{10: 0xff, 11: 0xff, 12: 127, 15: 1}
	loopbackIPv6 = ip{15: 1}
)

func ipv4(a, b, c, d byte) ip { return ip{10: 0xff, 11: 0xff, 12: a, 13: b, 14: c, 15: d} }

func (a ip) is4() bool         { return [12]byte(a[:]) == [12]byte(anyIPv4[:]) }
func (a ip) unspecified() bool { return a == ip{} || a == anyIPv4 }

// private tells whether each machine has this address to itself.
func (a ip) private() bool { return a == loopbackIPv6 || a.is4() && a[12] == 127 && a[13] != 1 }

// An address is one end of a socket: an IP address and port, or the path of a Unix socket.
type address struct {
	ip   ip
	port uint16
	path string
}

// Resolve returns the IPv4 address of a host name.
func (k *Kernel) Resolve(name string) ([4]byte, bool) {
	name = strings.TrimSuffix(name, ".")
	for _, m := range k.machines {
		if strings.EqualFold(m.Host(), name) {
			return [4]byte(m.ip[12:]), true
		}
	}
	return [4]byte{}, false
}

// route returns the machine that has an address, as this one sees it, and the address to send from.
func (m *Machine) route(to ip) (*Machine, ip, syscall.Errno) {
	switch {
	case to == loopbackIPv6:
		return m, to, 0
	case to.private():
		return m, loopbackIPv4, 0
	case !to.is4() || to[12] != 127:
		return nil, ip{}, syscall.ENETUNREACH
	}
	index := int(to[14])*hostsPerOctet + int(to[15]) - 1
	if machines := m.kernel.machines; index >= 0 && index < len(machines) && machines[index].ip == to {
		return machines[index], m.ip, 0
	}
	return nil, ip{}, syscall.EHOSTUNREACH
}

// destination returns what an address means to connect(2) and sendto(2), which take "any" for loopback.
func (a address) destination() address {
	switch a.ip {
	case anyIPv4:
		a.ip = loopbackIPv4
	case ip{}:
		a.ip = loopbackIPv6
	}
	return a
}

// parseAddress reads a sockaddr given to a socket of some family.
func parseAddress(family int, raw []byte) (a address, err syscall.Errno) {
	switch {
	case len(raw) < 2:
		return a, syscall.EINVAL
	case int(raw[0]) != family:
		return a, syscall.EAFNOSUPPORT
	case family == syscall.AF_UNIX:
		a.path = string(raw[2:])
		if !strings.HasPrefix(a.path, "\x00") {
			a.path, _, _ = strings.Cut(a.path, "\x00")
		}
		return a, 0
	case family == syscall.AF_INET && len(raw) >= syscall.SizeofSockaddrInet4:
		a.ip = ipv4(raw[4], raw[5], raw[6], raw[7])
	case family == syscall.AF_INET6 && len(raw) >= 24:
		a.ip = ip(raw[8:24])
	default:
		return a, syscall.EINVAL
	}
	a.port = uint16(raw[2])<<8 | uint16(raw[3])
	return a, 0
}

// store writes the address as a sockaddr of at most *length bytes, and sets *length to its full size.
func (a address) store(family int, to uintptr, length *uint32) {
	if to == 0 {
		return
	}
	raw := [syscall.SizeofSockaddrUnix + 1]byte{0: byte(family), 2: byte(a.port >> 8), 3: byte(a.port)}
	size := syscall.SizeofSockaddrInet6
	switch family {
	case syscall.AF_INET:
		size = syscall.SizeofSockaddrInet4
		copy(raw[4:], a.ip[12:])
	case syscall.AF_INET6:
		copy(raw[8:], a.ip[:])
	case syscall.AF_UNIX:
		size = 2 + copy(raw[2:], a.path)
		if size > 2 && a.path[0] != 0 {
			size++
		}
	}
	copy(bytesAt(to, uintptr(*length)), raw[:size])
	*length = uint32(size)
}

// Linux's default ip_local_port_range.
const (
	firstEphemeral = 32768
	ephemeralPorts = 60999 - firstEphemeral + 1
)

// A portTable holds the sockets of one protocol that are bound on a machine.
type portTable[S interface {
	comparable
	base() *socketBase
}] struct {
	bound map[uint16][]S
	// next is the next ephemeral port to try. It goes round, so a port is not soon used twice.
	next int
}

// bind binds s to an address. mayShare tells whether it may overlap with another socket.
func (pt *portTable[S]) bind(s S, a address, mayShare func(other S) bool) syscall.Errno {
	b := s.base()
	switch {
	case b.bound:
		return syscall.EINVAL
	case !a.ip.unspecified() && !a.ip.private() && a.ip != b.machine.ip:
		return syscall.EADDRNOTAVAIL
	}
	for tries := 0; a.port == 0; tries++ {
		if tries == ephemeralPorts {
			return syscall.EADDRINUSE
		}
		if port := uint16(firstEphemeral + pt.next); len(pt.bound[port]) == 0 {
			a.port = port
		}
		pt.next = (pt.next + 1) % ephemeralPorts
	}
	previous := b.local
	b.local = a
	for _, other := range pt.bound[a.port] {
		if b.overlaps(other.base()) && !mayShare(other) {
			b.local = previous
			return syscall.EADDRINUSE
		}
	}
	if pt.bound == nil {
		pt.bound = map[uint16][]S{}
	}
	b.bound = true
	pt.bound[a.port] = append(pt.bound[a.port], s)
	return 0
}

func (pt *portTable[S]) unbind(s S) {
	b := s.base()
	if !b.bound {
		return
	}
	b.bound = false
	if rest := slices.DeleteFunc(pt.bound[b.local.port], func(other S) bool { return other == s }); len(rest) > 0 {
		pt.bound[b.local.port] = rest
	} else {
		delete(pt.bound, b.local.port)
	}
}

// find returns the socket that gets what is sent to an address, preferring one bound to just that address.
func (pt *portTable[S]) find(to address, accepts func(S) bool) (best S, found bool) {
	for _, s := range pt.bound[to.port] {
		if b := s.base(); b.covers(to.ip) && accepts(s) && (!found || b.local.ip == to.ip) {
			best, found = s, true
		}
	}
	return best, found
}

// covers tells whether the socket's local address includes an address.
func (b *socketBase) covers(a ip) bool {
	switch b.local.ip {
	case ip{}:
		return !a.is4() || b.option(ipv6Only) == 0
	case anyIPv4:
		return a.is4()
	}
	return a == b.local.ip
}

func (b *socketBase) overlaps(other *socketBase) bool {
	return b.covers(other.local.ip) || other.covers(b.local.ip)
}
