//go:build linux && (amd64 || arm64)

package kernel

import "syscall"

// An option names a socket option.
type option struct{ level, name int }

var (
	reuseAddress  = option{syscall.SOL_SOCKET, syscall.SO_REUSEADDR}
	reusePort     = option{syscall.SOL_SOCKET, 15}
	receiveBuffer = option{syscall.SOL_SOCKET, syscall.SO_RCVBUF}
	sendBuffer    = option{syscall.SOL_SOCKET, syscall.SO_SNDBUF}
	keepAliveOn   = option{syscall.SOL_SOCKET, syscall.SO_KEEPALIVE}
	// lingerTime is SO_LINGER's seconds, or -1 when it is off.
	lingerTime        = option{syscall.SOL_SOCKET, syscall.SO_LINGER}
	keepAliveIdle     = option{syscall.IPPROTO_TCP, syscall.TCP_KEEPIDLE}
	keepAliveInterval = option{syscall.IPPROTO_TCP, syscall.TCP_KEEPINTVL}
	keepAliveCount    = option{syscall.IPPROTO_TCP, syscall.TCP_KEEPCNT}
	userTimeout       = option{syscall.IPPROTO_TCP, 18}
	ipv6Only          = option{syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY}
)

type optionValue struct {
	option
	value int32
}

// Linux's defaults for net.core.rmem_default and rmem_max (and their wmem twins), and its least sizes.
const (
	defaultBuffer      = 212992
	leastReceiveBuffer = 2304
	leastSendBuffer    = 4608
)

// defaultOf returns an option's default, and whether this socket has the option.
func (b *socketBase) defaultOf(o option) (int32, bool) {
	tcp := b.kind == syscall.SOCK_STREAM && b.family != syscall.AF_UNIX
	switch o {
	case receiveBuffer:
		if tcp {
			return tcpReceiveBuffer, true
		}
		return defaultBuffer, true
	case sendBuffer:
		return defaultBuffer, true
	case lingerTime:
		return -1, true
	case keepAliveIdle: // these three are as in tcp(7)
		return 7200, tcp
	case keepAliveInterval:
		return 75, tcp
	case keepAliveCount:
		return 9, tcp
	case userTimeout, option{syscall.IPPROTO_TCP, syscall.TCP_NODELAY}, option{syscall.IPPROTO_TCP, syscall.TCP_QUICKACK}, option{syscall.IPPROTO_TCP, syscall.TCP_CORK}:
		return 0, tcp
	case keepAliveOn, reuseAddress, reusePort, option{syscall.SOL_SOCKET, syscall.SO_BROADCAST}, option{syscall.IPPROTO_IP, syscall.IP_TOS}:
		return 0, true
	case option{syscall.IPPROTO_IP, syscall.IP_TTL}:
		return 64, true
	case ipv6Only, option{syscall.IPPROTO_IPV6, syscall.IPV6_TCLASS}:
		return 0, b.family == syscall.AF_INET6
	}
	return 0, false
}

func (b *socketBase) optionIfSet(o option) (int32, bool) {
	for _, set := range b.options {
		if set.option == o {
			return set.value, true
		}
	}
	return 0, false
}

func (b *socketBase) option(o option) int32 {
	value, set := b.optionIfSet(o)
	if !set {
		value, _ = b.defaultOf(o)
	}
	return value
}

func (b *socketBase) linger() (seconds int32, on bool) {
	seconds = b.option(lingerTime)
	return seconds, seconds >= 0
}

func (b *socketBase) setOption(o option, value int32) {
	for i := range b.options {
		if b.options[i].option == o {
			b.options[i].value = value
			return
		}
	}
	b.options = append(b.options, optionValue{o, value})
}

func (k *Kernel) setOption(s socket, o option, raw []byte) syscall.Errno {
	b := s.base()
	if _, known := b.defaultOf(o); !known {
		return k.refuseOption(o)
	}
	var value int32
	if copy(bytesOf(&value), raw) < 4 {
		return syscall.EINVAL
	}
	switch o {
	case receiveBuffer: // doubled, as socket(7) says
		value = max(2*min(value, defaultBuffer), leastReceiveBuffer)
	case sendBuffer:
		value = max(2*min(value, defaultBuffer), leastSendBuffer)
	case lingerTime:
		var linger syscall.Linger
		if copy(bytesOf(&linger), raw) < syscall.SizeofLinger {
			return syscall.EINVAL
		}
		value = max(linger.Linger, 0)
		if linger.Onoff == 0 {
			value = -1
		}
	case keepAliveIdle, keepAliveInterval, keepAliveCount:
		if value < 1 || value > 32767 || o == keepAliveCount && value > 127 {
			return syscall.EINVAL
		}
	case userTimeout:
		if value < 0 {
			return syscall.EINVAL
		}
	}
	b.setOption(o, value)
	if tcp, ok := s.(*tcpSocket); ok && tcp.state == tcpEstablished {
		tcp.optionsChanged()
	}
	return 0
}

func (k *Kernel) getOption(s socket, o option, to uintptr, length *uint32) syscall.Errno {
	b := s.base()
	var value int32
	switch o {
	case option{syscall.SOL_SOCKET, syscall.SO_ERROR}:
		value = int32(b.takeError())
	case option{syscall.SOL_SOCKET, syscall.SO_TYPE}:
		value = int32(b.kind)
	case option{syscall.SOL_SOCKET, syscall.SO_DOMAIN}:
		value = int32(b.family)
	case lingerTime:
		seconds, on := b.linger()
		linger := syscall.Linger{Onoff: int32(intOf(on)), Linger: max(seconds, 0)}
		*length = uint32(copy(bytesAt(to, uintptr(*length)), bytesOf(&linger)))
		return 0
	default:
		if _, known := b.defaultOf(o); !known {
			return k.refuseOption(o)
		}
		value = b.option(o)
	}
	*length = uint32(copy(bytesAt(to, uintptr(*length)), bytesOf(&value)))
	return 0
}

func (k *Kernel) refuseOption(o option) syscall.Errno {
	return k.refuse("socket option "+decimal(o.name)+" of level "+decimal(o.level), syscall.ENOPROTOOPT)
}
