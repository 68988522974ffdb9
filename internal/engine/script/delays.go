//go:build linux && (amd64 || arm64)

package script

import (
	"strings"
	"time"

	"github.com/seedsweep/seedsweep/internal/engine/kernel"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// Fixed delays are all the same. Any run's are those with a list of exceptions, which a shrinker can cut down.

type packet struct {
	from, to string
	number   int64
}

// packetOf ignores the case of names, as faults do.
func packetOf(from, to string, number int64) packet {
	return packet{strings.ToLower(from), strings.ToLower(to), number}
}

// FixDelays has the kernel follow the request's delays, or record how the run's differ from the fixed ones.
func (s *Script) FixDelays(k *kernel.Kernel, request *wire.Request) {
	defer s.countPackets(k, request.Noise.Harsh())
	follows, explains := request.Fixed&model.FixedDelays != 0, request.Explain&model.FixedDelays != 0
	if !follows && !explains {
		return
	}
	exceptions := map[packet]int64{}
	for _, exception := range request.Exceptions {
		if d, ok := exception.(model.Delay); ok {
			exceptions[packetOf(d.From, d.To, d.Packet)] = int64(d.For)
		}
	}
	k.Delay = func(from, to *kernel.Machine, n, delay, fixed, longest int64) int64 {
		if d, ok := exceptions[packetOf(from.Host(), to.Host(), n)]; follows && ok {
			delay = nearest(d, k.ShortestDelay(), longest)
		} else if follows {
			delay = fixed
		}
		if explains && delay != fixed && s.run.Log.WantsException() {
			note := "sent at " + s.run.Trace.Elapsed().Round(time.Microsecond).String()
			s.run.Log.Exception(model.Delay{From: from.Host(), To: to.Host(), Packet: n, For: time.Duration(delay), Note: note})
		}
		return delay
	}
}
