package flight_test

import (
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/flight"
)

func TestReadIsSharedUntilItSaysOtherwise(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group flight.Group[int32]
		var reads atomic.Int32
		read := func() int32 {
			number := reads.Add(1)
			time.Sleep(10 * time.Second)
			group.StopSharing()
			time.Sleep(4 * time.Second)
			return number
		}
		// The first read is shared for 10 s, and ends at 14 s, while the second is under way.
		arrivals := []time.Duration{0, 9 * time.Second, 11 * time.Second, 15 * time.Second}
		got := make([]int32, len(arrivals))
		var callers sync.WaitGroup
		for i, arrival := range arrivals {
			callers.Go(func() {
				time.Sleep(arrival)
				got[i], _ = group.Do(t.Context(), read)
			})
		}
		callers.Wait()
		if want := []int32{1, 1, 2, 2}; !slices.Equal(got, want) {
			t.Errorf("the callers got the reads %v, want %v", got, want)
		}
	})
}
