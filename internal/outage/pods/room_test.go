package pods

import (
	"math/rand/v2"
	"testing"
)

// mostFilled tries every node, and none, for each of the pods.
func mostFilled(nodes []nodeID, r *request, pods []*request) int {
	if len(pods) == 0 {
		return len(nodes) - len(newRoom(load{}, nil).fitting(nodes, r))
	}
	most := mostFilled(nodes, r, pods[1:])
	for _, n := range nodes {
		for _, need := range pods[0].needs {
			need.free[n] -= need.most
		}
		most = max(most, mostFilled(nodes, r, pods[1:]))
		for _, need := range pods[0].needs {
			need.free[n] += need.most
		}
	}
	return most
}

func TestNoPlacementFillsMoreThanFillable(t *testing.T) {
	random, exact := rand.New(rand.NewPCG(1, 0)), 0
	const trials = 500
	for trial := range trials {
		amount := func(least, most int) float64 { return float64(least + random.IntN(most-least+1)) }
		var dimensions [3]dimension
		for i := range dimensions {
			dimensions[i].supply = newSupply([]float64{amount(4, 12), amount(4, 12), amount(4, 12)})
		}
		newRequest := func() *request {
			r := &request{}
			for i := range dimensions {
				r.needs = append(r.needs, need{dimension: &dimensions[i], most: amount(1, 4)})
			}
			r.rounded = r
			return r
		}
		nodes, r, l := []nodeID{0, 1, 2}, newRequest(), loadOf(nil)
		pods := make([]*request, 1+random.IntN(4))
		for i := range pods {
			pods[i] = newRequest()
			l.add(pods[i], 1)
		}
		got, want := newRoom(l, nil).fillable(nodes, r), mostFilled(nodes, r, pods)
		if got < want {
			t.Fatalf("trial %d: got %d, and some placement fills %d", trial, got, want)
		}
		if got == want {
			exact++
		}
	}
	if exact < trials*3/4 {
		t.Errorf("the bound is exact in only %d of %d trials", exact, trials)
	}
}
