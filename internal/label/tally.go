package label

import "slices"

// Tally counts by state.
type Tally []StateCount

// StateCount is one entry of a Tally.
type StateCount struct {
	State string
	Count float64
}

// NewTally returns a Tally with each state at 0.
func NewTally(states []string) Tally {
	t := make(Tally, len(states))
	for i, state := range states {
		t[i].State = state
	}
	return t
}

// Add counts one in state, or in Other if the tally already has limit entries.
// It returns the state that it used.
func (t *Tally) Add(state string, limit int) string {
	find := func() int { return slices.IndexFunc(*t, func(c StateCount) bool { return c.State == state }) }
	i := find()
	if i < 0 && len(*t) >= limit {
		state = Other
		i = find()
	}
	if i < 0 {
		i, *t = len(*t), append(*t, StateCount{State: state})
	}
	(*t)[i].Count++
	return state
}

// Get returns the count of a state.
func (t Tally) Get(state string) float64 {
	for _, c := range t {
		if c.State == state {
			return c.Count
		}
	}
	return 0
}
