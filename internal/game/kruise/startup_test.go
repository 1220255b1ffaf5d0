package kruise

import (
	"testing"
	"time"
)

func TestStartupsAreTimedOnceAndEndWithTheSet(t *testing.T) {
	start := time.Unix(1_800_000_000, 0)
	now := start
	sets := NewSets(func() time.Time { return now })
	current := map[string]*Server{}
	// change shows a server, which was created at the start, in its states some seconds later.
	change := func(seconds int, name, state, network string, baseline bool) {
		now = start.Add(time.Duration(seconds) * time.Second)
		var o ServerObject
		o.Status.CurrentState = state
		o.Status.NetworkStatus.CurrentNetworkState = network
		after := o.Record("games", name, name, start, map[string]string{SetLabel: "arena"})
		sets.ServerChanged(current[name], after, baseline)
		current[name] = after
	}
	change(0, "crashed-at-first-list", "Crash", "NotReady", true)
	change(0, "quick", "", "", false)
	change(0, "slow", "Creating", "", false)
	change(2, "quick", "Creating", "Ready", false)
	change(10, "quick", "Ready", "Ready", false)
	change(50, "quick", "Updating", "NotReady", false)
	change(60, "quick", "Ready", "Ready", false)
	change(70, "crashed-at-first-list", "Ready", "Ready", false)
	change(900, "ready-when-first-seen", "Ready", "Ready", false)
	change(2000, "slow", "Ready", "", false)

	snapshot := func() []Set { return sets.Snapshot(true, true, func(_, _ string) string { return "" }) }
	set := snapshot()[0]
	if want := (Startups{Count: 2, Seconds: 2010, Buckets: [11]uint64{0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1}}); set.Ready != want {
		t.Errorf("Ready is %+v, want %+v", set.Ready, want)
	}
	if want := (Startups{Count: 1, Seconds: 2, Buckets: [11]uint64{0, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1}}); set.NetworkReady != want {
		t.Errorf("NetworkReady is %+v, want %+v", set.NetworkReady, want)
	}

	for _, server := range current {
		sets.ServerChanged(server, nil, false)
	}
	change(3000, "next", "", "", false)
	if set := snapshot()[0]; set.Ready != (Startups{}) {
		t.Errorf("a new set of the same name starts with %+v", set.Ready)
	}
}
