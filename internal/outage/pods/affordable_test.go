package pods

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAffordableAgreesWithSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for range 2000 {
		costs, sum := make([]float64, random.IntN(12)), float64(random.IntN(30))
		for i := range costs {
			costs[i] = []float64{1, 1, 2, 3, 5, 8, math.Inf(1)}[random.IntN(7)]
		}
		want, left := 0, sum
		for _, cost := range slices.Sorted(slices.Values(costs)) {
			if cost <= left {
				want, left = want+1, left-cost
			}
		}
		if got := affordable(slices.Clone(costs), sum); got != want {
			t.Fatalf("%v for %v: got %d, want %d", costs, sum, got, want)
		}
	}
}
