package runner

import (
	"cmp"
	"context"
	"slices"

	"github.com/seedsweep/seedsweep/internal/model"
	"github.com/seedsweep/seedsweep/internal/wire"
)

// RunAll spreads requests for one run each over the workers, and returns their results in order.
func (p *Pool) RunAll(ctx context.Context, requests []wire.Request) ([]wire.Result, error) {
	return p.RunUntil(ctx, requests, func() bool { return false })
}

// RunUntil is RunAll, but starts no more runs once it is late. Even with an error, it returns the results up to the
// first that is missing.
func (p *Pool) RunUntil(ctx context.Context, requests []wire.Request, late func() bool) ([]wire.Result, error) {
	results, done := make([]wire.Result, len(requests)), make([]bool, len(requests))
	groups := byTrunk(requests, (len(requests)+p.Size()-1)/p.Size())
	err := Each(ctx, p.Size(), len(groups), func(ctx context.Context, g int) error {
		if late() {
			return nil
		}
		request := requests[groups[g][0]]
		if len(groups[g]) > 1 {
			request = trunkOf(request)
			for _, i := range groups[g] {
				request.Branches = append(request.Branches, branchOf(requests[i]))
			}
		}
		batch, err := p.Batch(ctx, request)
		for n, result := range batch {
			results[groups[g][n]], done[groups[g][n]] = result, err == nil
		}
		return err
	})
	if missing := slices.Index(done, false); missing >= 0 {
		results = results[:missing]
	}
	return results, err
}

func trunkOf(r wire.Request) wire.Request {
	r.Noise = r.Noise[:len(r.Noise)-1]
	return r
}

func branchOf(r wire.Request) model.Segment { return r.Noise[len(r.Noise)-1] }

// byTrunk groups the indexes of requests that differ only in their last segments, at most size together and
// earliest branch first. Large groups come first, so that workers finish together.
func byTrunk(requests []wire.Request, size int) (groups [][]int) {
	var trunks [][]int
	position := map[string]int{}
	for i, r := range requests {
		if len(r.Noise) == 1 {
			groups = append(groups, []int{i})
			continue
		}
		trunk := trunkOf(r)
		key := string(trunk.Append(nil))
		if _, ok := position[key]; !ok {
			position[key], trunks = len(trunks), append(trunks, nil)
		}
		trunks[position[key]] = append(trunks[position[key]], i)
	}
	for _, members := range trunks {
		slices.SortStableFunc(members, func(a, b int) int { return cmp.Compare(branchOf(requests[a]).Count, branchOf(requests[b]).Count) })
		groups = slices.AppendSeq(groups, slices.Chunk(members, size))
	}
	slices.SortStableFunc(groups, func(a, b []int) int { return cmp.Compare(len(b), len(a)) })
	return groups
}

// FreshSeeds is where seeds begin that are far from those that people sweep.
const FreshSeeds = 1 << 62
