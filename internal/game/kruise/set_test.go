package kruise

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"
)

func TestSharedSetsEqualThoseOfAFirstSnapshot(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	type change struct {
		name   string
		server *Server // nil if it is deleted
	}
	// newCluster returns sets, and the function that feeds them.
	newCluster := func() (*Sets, func(change)) {
		sets, records := NewSets(func() time.Time { return time.Unix(1, 0) }), map[string]*Server{}
		return sets, func(c change) {
			var after *Server
			if c.server != nil {
				after = new(*c.server)
			}
			sets.ServerChanged(records[c.name], after, false)
			records[c.name] = after
		}
	}
	nodes := map[string]string{}
	nodeOf := func(_, pod string) string { return nodes[pod] }

	var history []change
	running, apply := newCluster()
	for step := range 400 {
		c := change{name: pick("a", "b", "c", "d")}
		if random.IntN(4) > 0 {
			c.server = &Server{Name: c.name, Set: pick("x", "y"), State: pick("Ready", "Crash"), OpsState: pick("None", "Allocated")}
		}
		if random.IntN(3) == 0 {
			nodes[c.name] = pick("", "n1", "n2")
		} else {
			history = append(history, c)
			apply(c)
		}
		fresh, replay := newCluster()
		for _, c := range history {
			replay(c)
		}
		known := random.IntN(10) > 0
		if got, want := running.Snapshot(known, true, nodeOf), fresh.Snapshot(known, true, nodeOf); !reflect.DeepEqual(got, want) {
			t.Fatalf("step %d:\n got %+v\nwant %+v", step, got, want)
		}
	}
}
