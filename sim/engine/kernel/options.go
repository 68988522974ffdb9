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
	ipv6Only      = option{syscall.IPPROTO_IPV6, syscall.IPV6_V6ONLY}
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
	switch o {
	case receiveBuffer, sendBuffer:
		return defaultBuffer, true
	case reuseAddress, reusePort, option{syscall.SOL_SOCKET, syscall.SO_BROADCAST}, option{syscall.IPPROTO_IP, syscall.IP_TOS}:
		return 0, true
	case option{syscall.IPPROTO_IP, syscall.IP_TTL}:
		return 64, true
	case ipv6Only, option{syscall.IPPROTO_IPV6, syscall.IPV6_TCLASS}:
		return 0, b.family == syscall.AF_INET6
	}
	return 0, false
}

func (b *socketBase) option(o option) int32 {
	for _, set := range b.options {
		if set.option == o {
			return set.value
		}
	}
	value, _ := b.defaultOf(o)
	return value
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
	}
	b.setOption(o, value)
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
