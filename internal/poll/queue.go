package poll

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// A queue holds at most about a second's calls, so that a new rank is soon
// heeded without a look at every job before each call.
const (
	rankZeroPerQueue = 8
	othersPerQueue   = 16
)

// fillQueues picks the jobs that are most due.
func (s *Scheduler) fillQueues() {
	now := s.now()
	var rankZero, others [lanes][]Offer
	soonest := maxIdle
	for o := range s.offers {
		if o.Job.running {
			continue
		}
		wait := o.wait(now)
		soonest = min(soonest, wait)
		if wait > 0 {
			continue
		}
		if s.targets.suspected(o) {
			o.Rank = math.MaxInt
		}
		if lane := o.Job.lane(); o.Rank == 0 {
			rankZero[lane] = keepBest(rankZero[lane], o, rankZeroPerQueue)
		} else {
			others[lane] = keepBest(others[lane], o, othersPerQueue)
		}
	}
	s.nextDue = now.Add(soonest)
	for lane := range lanes {
		s.queues[lane] = slices.Concat(rankZero[lane], others[lane])
	}
}

// mayBeDue spares an idle scheduler a look at every job.
func (s *Scheduler) mayBeDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.now().Before(s.nextDue)
}

// keepBest inserts o by rank, and then by how long it has waited, so that none starves.
func keepBest(best []Offer, o Offer, limit int) []Offer {
	i := sort.Search(len(best), func(i int) bool {
		return cmp.Or(cmp.Compare(o.Rank, best[i].Rank), o.Job.tried.Compare(best[i].Job.tried)) < 0
	})
	if i == limit {
		return best
	}
	return slices.Insert(best[:min(len(best), limit-1)], i, o)
}

// lanesInTurn puts first the lane whose next job has the lower rank. They share
// the rate of calls, so the first could take all of it.
func (s *Scheduler) lanesInTurn() []Lane {
	if s.queuesStale.Swap(false) {
		s.fillQueues()
	}
	if quick, slow := s.queues[Quick], s.queues[Slow]; len(quick) > 0 && len(slow) > 0 && quick[0].Rank < slow[0].Rank {
		return []Lane{Quick, Slow}
	}
	return []Lane{Slow, Quick}
}

// next takes the lane's next job off its queue, and skips those of paused targets.
func (s *Scheduler) next(lane Lane) (Offer, bool) {
	for {
		if s.queuesStale.Swap(false) {
			s.fillQueues()
		}
		if len(s.queues[lane]) == 0 {
			return Offer{}, false
		}
		o := s.queues[lane][0]
		s.queues[lane] = s.queues[lane][1:]
		if len(s.queues[lane]) == 0 {
			s.queuesStale.Store(true)
		}
		now := s.now()
		cause := s.targets.paused(o.Target, now)
		if cause == nil {
			return o, true
		}
		o.Job.Task.Skip(cause)
		o.record(Failed, now)
	}
}
