package poll_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/poll"
)

// bench is a scheduler with its jobs, on the fake clock of synctest.
type bench struct {
	*poll.Scheduler
	start time.Time
	ahead atomic.Int64 // how far the scheduler's clock has been put forward

	mu           sync.Mutex
	tasks        []*task
	calls, worst int
}

type task struct {
	bench   *bench
	offer   poll.Offer
	takes   time.Duration
	outcome poll.Outcome // unless it times out

	started, ended []int // seconds
	skipped        int
}

func (b *bench) add(target, kind string, lane poll.Lane, takes time.Duration) *task {
	t := &task{bench: b, takes: takes}
	t.offer = poll.Offer{Job: &poll.Job{Task: t, Kind: kind, Lane: lane}, Target: target, Every: time.Minute, Rank: 1}
	b.tasks = append(b.tasks, t)
	return t
}

func (b *bench) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *bench) count(change int) {
	b.locked(func() { b.calls, b.worst = b.calls+change, max(b.worst, b.calls+change) })
}

func (b *bench) second() int { return int(time.Since(b.start).Seconds()) }

// run runs the scheduler while during does.
func (b *bench) run(t *testing.T, during func()) {
	t.Helper()
	b.start = time.Now()
	b.Scheduler = poll.New(func(yield func(poll.Offer) bool) {
		b.mu.Lock()
		defer b.mu.Unlock()
		for _, t := range b.tasks {
			if !yield(t.offer) {
				return
			}
		}
	}, func() time.Time { return time.Now().Add(time.Duration(b.ahead.Load())) })
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { b.Run(ctx) })
	during()
	cancel()
	running.Wait()
	if b.worst > 2 {
		t.Errorf("%d calls at once", b.worst)
	}
}

func sleep(d time.Duration) func() { return func() { time.Sleep(d) } }

func (t *task) Call(ctx context.Context) error {
	t.started = append(t.started, t.bench.second())
	t.bench.count(1)
	defer t.bench.count(-1)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(t.takes):
	}
	t.ended = append(t.ended, t.bench.second())
	if t.outcome != poll.Succeeded {
		return errors.New("refused")
	}
	return nil
}

func (t *task) Done(_ context.Context, err error) poll.Outcome {
	if errors.Is(err, context.DeadlineExceeded) {
		return poll.TimedOut
	}
	return t.outcome
}

func (t *task) Skip(error) { t.skipped++ }

func wantSeconds(t *testing.T, what string, got []int, want ...int) {
	t.Helper()
	// The scheduler looks for work every 2 s.
	if !slices.EqualFunc(got, want, func(g, w int) bool { return g >= w && g <= w+2*len(want) }) {
		t.Errorf("%s at %v, want %v", what, got, want)
	}
}

func TestSlowCallHoldsUpOthersForASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		slow, sameKind, other := b.add("a", "x", poll.Quick, 13*time.Second), b.add("a", "x", poll.Quick, 0), b.add("a", "y", poll.Quick, 0)
		b.run(t, sleep(70*time.Second))
		wantSeconds(t, "its neighbour ran", sameKind.ended, 1, 61)
		wantSeconds(t, "another kind ran", other.ended, 1, 61)
		// It times out after 10 s, and 30 s later gets the slow lane's time.
		wantSeconds(t, "it started", slow.started, 0, 40)
		wantSeconds(t, "it ended", slow.ended, 52)
	})
}

func TestSlowLaneTakesOneCallAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		first, second, quick := b.add("a", "x", poll.Slow, 20*time.Second), b.add("b", "x", poll.Slow, 20*time.Second), b.add("a", "y", poll.Quick, 0)
		b.run(t, sleep(50*time.Second))
		wantSeconds(t, "the slow ones ended", slices.Concat(first.ended, second.ended), 20, 40)
		wantSeconds(t, "the quick one ended", quick.ended, 0)
	})
}

func TestWhenAJobIsDueAgain(t *testing.T) {
	for name, test := range map[string]struct {
		outcome poll.Outcome
		takes   time.Duration
		want    []int
	}{
		"succeeded": {poll.Succeeded, 0, []int{0, 200}},
		"failed":    {poll.Failed, 0, []int{0, 30, 60, 90, 120, 150, 180, 210}},
		"denied":    {poll.Denied, 0, []int{0, 50, 100, 150, 200}},
		"timed out": {poll.Succeeded, time.Hour, []int{0, 10 + 30, 70 + 60}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := &bench{}
				job := b.add("a", "x", poll.Quick, test.takes)
				job.outcome, job.offer.Every = test.outcome, 200*time.Second
				b.run(t, sleep(235*time.Second))
				wantSeconds(t, "it started", job.started, test.want...)
			})
		})
	}
}

func TestNewRevisionIsDueAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		job := b.add("a", "x", poll.Quick, 0)
		b.run(t, func() {
			time.Sleep(9 * time.Second)
			b.locked(func() { job.offer.Revision++ })
			b.OffersChanged()
			time.Sleep(9 * time.Second)
		})
		wantSeconds(t, "it ran", job.ended, 0, 9)
	})
}

func TestResultFromBeforeAJumpOfTheClockIsDueAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		job := b.add("a", "x", poll.Slow, 10*time.Second)
		b.run(t, func() {
			time.Sleep(5 * time.Second)
			b.ahead.Add(int64(time.Hour))
			time.Sleep(30 * time.Second)
		})
		wantSeconds(t, "it started", job.started, 0, 10)
	})
}

func TestTargetThatIsDownIsPaused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		b.add("a", "x", poll.Quick, 0).outcome = poll.TargetDown
		there, elsewhere := b.add("a", "y", poll.Quick, 0), b.add("b", "y", poll.Quick, 0)
		b.run(t, sleep(55*time.Second))
		if len(there.started) > 0 || there.skipped != 2 {
			t.Errorf("a job of the target started at %v, and was skipped %d times", there.started, there.skipped)
		}
		wantSeconds(t, "another target's ran", elsewhere.ended, 0)
	})
}

func TestOnlyTimeoutsOfSeveralKindsPauseATarget(t *testing.T) {
	for kinds, wantPause := range map[int]bool{2: false, 3: true} {
		synctest.Test(t, func(t *testing.T) {
			b := &bench{}
			for i := range 60 {
				b.add("a", fmt.Sprint(i/(60/kinds)), poll.Quick, time.Hour)
			}
			b.run(t, sleep(25*time.Second))
			if paused := slices.ContainsFunc(b.tasks, func(t *task) bool { return t.skipped > 0 }); paused != wantPause {
				t.Errorf("with %d kinds, paused is %t", kinds, paused)
			}
		})
	}
}

func TestReserveGoesAheadOfJobsThatHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		b.add("a", "x", poll.Slow, 20*time.Second)
		interrupted := b.add("a", "y", poll.Quick, 8*time.Second)
		b.run(t, func() {
			time.Sleep(2 * time.Second)
			release, err := b.Reserve(t.Context())
			if err != nil || b.second() != 2 {
				t.Fatalf("reserved at %d: %v", b.second(), err)
			}
			b.count(1)
			time.Sleep(time.Second)
			b.count(-1)
			release()
			time.Sleep(40 * time.Second)
		})
		wantSeconds(t, "the interrupted job started", interrupted.started, 0, 20)
		wantSeconds(t, "it ended", interrupted.ended, 28)
	})
}

// busyServer is how long a call takes at a server that gets no more than 20 a second.
const busyServer = 25 * time.Millisecond

func TestPaceFollowsTheAnswers(t *testing.T) {
	for name, test := range map[string]struct {
		takes   time.Duration
		outcome poll.Outcome
		want    int // calls in 10 s, once the burst is used up
	}{
		"quick":        {time.Millisecond, poll.Succeeded, 2000},
		"half of 10 s": {10 * time.Millisecond, poll.Succeeded, 500},
		"busy":         {busyServer, poll.Succeeded, 200},
		"slow":         {200 * time.Millisecond, poll.Succeeded, 50},
		"refused":      {time.Millisecond, poll.Denied, 200},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				b := &bench{}
				for range 2*test.want + 600 {
					b.add("a", "x", poll.Quick, test.takes).outcome = test.outcome
				}
				b.run(t, sleep(20*time.Second))
				calls := 0
				for _, t := range b.tasks {
					if len(t.started) > 0 && t.started[0] >= 10 {
						calls++
					}
				}
				if calls < test.want-2 || calls > test.want+2 {
					t.Errorf("%d calls in 10 s, want %d", calls, test.want)
				}
			})
		})
	}
}

func TestRanksAndRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		for range 1000 {
			b.add("a", "always due", poll.Quick, busyServer).offer.Rank = 0
			b.add("a", "last", poll.Quick, busyServer).offer.Rank = 2
		}
		first := b.add("a", "first", poll.Quick, busyServer)
		b.run(t, sleep(10*time.Second))
		wantSeconds(t, "the best rank ran", first.ended, 0)
		calls := map[int]int{}
		for _, t := range b.tasks {
			calls[t.offer.Rank] += len(t.started)
		}
		// A burst of 50, and 20 a second.
		if all := calls[0] + calls[1] + calls[2]; all < 245 || all > 255 || calls[0] < 75 || calls[0] > 95 {
			t.Errorf("calls by rank: %v", calls)
		}
	})
}

func TestSlowLaneWaitsForLowerRanks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{}
		var slow, quick *task
		for range 200 {
			slow, quick = b.add("a", "x", poll.Slow, busyServer), b.add("a", "y", poll.Quick, busyServer)
			slow.offer.Rank = 2
		}
		b.run(t, sleep(30*time.Second))
		// The first 50 calls go at once, and then 20 a second.
		wantSeconds(t, "the last quick one ran", quick.ended, 7)
		wantSeconds(t, "the last slow one ran", slow.ended, 17)
	})
}
