package harness

import (
	"github.com/seedsweep/seedsweep/corpus"
	"github.com/seedsweep/seedsweep/explorer/internal/search"
	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// A Policy says what to run next, and is told what that did.
type Policy interface {
	Round(limit int) []search.Try
	Observe(search.Try, wire.Result)
}

// Guided returns a guided search that knows nothing yet.
func Guided(salt uint64) Policy { return search.Resume(corpus.Frontier{Salt: salt}) }

// Seeds returns a plain sweep, of other seeds for each salt.
func Seeds(salt uint64) Policy { return &seeds{next: (salt + 1) << 32} }

type seeds struct{ next uint64 }

func (s *seeds) Round(int) []search.Try {
	s.next++
	return []search.Try{{Recipe: model.Recipe{{Seed: s.next - 1}}}}
}

func (*seeds) Observe(search.Try, wire.Result) {}
