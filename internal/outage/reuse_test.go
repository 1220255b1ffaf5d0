package outage_test

import (
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/assessment"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/plan/shell"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// watchedCluster is a store that is told of each change, as a watch would tell it.
type watchedCluster struct {
	*store.Store
	objects map[string][]string // as in randomStack; an object that is deleted stays, as an empty text
}

func newWatchedCluster(t *testing.T, objects map[string][]string, parts []string) *watchedCluster {
	t.Helper()
	options := store.Options{Name: "prod", Parts: parts, Logger: slog.New(slog.DiscardHandler), Now: func() time.Time { return time.Unix(0, 0) }}
	c := &watchedCluster{Store: store.New(options), objects: map[string][]string{}}
	for _, feed := range c.Feeds() {
		list := feed.APIVersion + " " + feed.Kind
		c.objects[list] = slices.Clone(objects[list])
		feed.Sink.Begin()
		for _, object := range objects[list] {
			if object != "" {
				put(t, feed, object)
			}
		}
		feed.Sink.Commit()
		c.Tracker.Record(feed.Part, nil)
	}
	return c
}

func put(t *testing.T, feed store.Feed, object string) kube.Key {
	t.Helper()
	meta, err := feed.Sink.Put(store.Object{Raw: []byte("{" + object + "}")})
	if err != nil {
		t.Fatal(err)
	}
	return kube.Key{Namespace: meta.Namespace, Name: meta.Name}
}

// changeOne deletes one object, changes it, or puts it back as it was at first.
func (c *watchedCluster) changeOne(t *testing.T, d dice, original map[string][]string) {
	t.Helper()
	lists := slices.DeleteFunc(slices.Sorted(maps.Keys(original)), func(list string) bool { return len(original[list]) == 0 })
	list := pick(d, lists)
	feed := c.Feeds()[slices.IndexFunc(c.Feeds(), func(f store.Feed) bool { return f.APIVersion+" "+f.Kind == list })]
	i := d.IntN(len(original[list]))
	object := original[list][i]
	switch d.IntN(5) {
	case 0:
		feed.Sink.Remove(put(t, feed, object))
		c.objects[list][i] = ""
		return
	case 1:
		object = strings.NewReplacer(`"True"`, `"False"`, "HEALTH_OK", "HEALTH_ERR", "block-if-contains-last-replica", "always-allow").Replace(object)
	case 2:
		worker := fmt.Sprintf(`$1: "worker%d"`, 1+d.IntN(3))
		object = regexp.MustCompile(`("nodeName"|"nodeID"|"currentNodeID"): "\w+"`).ReplaceAllString(object, worker)
	case 3:
		object = strings.NewReplacer(`"taints"`, `"unschedulable": true, "taints"`, `"100m"`, `"3900m"`, `"size": 3`, `"size": 1`).Replace(object)
	}
	put(t, feed, object)
	c.objects[list][i] = object
}

func (c *watchedCluster) on(proxmoxOnly *stack.Snapshot) *stack.Snapshot {
	s := *proxmoxOnly
	s.Kubernetes = []*kube.Snapshot{c.Snapshot(func(health.Part) bool { return true })}
	s.Placement = placement.Place(s.Proxmox, s.Kubernetes, nil)
	return &s
}

// changeProxmox stops, starts or moves a guest, has two change places, or only brings new readings.
func changeProxmox(d dice, state *pvetest.State) {
	g := &state.Guests[d.IntN(len(state.Guests))]
	switch d.IntN(5) {
	case 0:
		g.State = pick(d, []string{"", "stopped"})
	case 1:
		g.Host = pick(d, state.Hosts).Name
	case 2:
		a, b := state.Guest(111+d.IntN(3)), state.Guest(111+d.IntN(3)) // workers
		a.Host, b.Host = b.Host, a.Host
	default:
		state.Tick()
	}
}

// everyView returns all that a server would show of an assessment.
func everyView(t *testing.T, a *assessment.Assessment) string {
	t.Helper()
	var text strings.Builder
	must := func(err error) {
		if err != nil {
			t.Error(err)
		}
	}
	fmt.Fprintln(&text, a.Summary.Hosts, a.Summary.Servers)
	must(report.WriteJSON(&text, report.New(a)))
	for i, loss := range a.Losses {
		target := outage.TargetOf(&a.Snapshot.Placement.Hosts[i])
		must(report.WriteJSON(&text, report.ForOutcome(a.Model(), a.Options, []outage.Target{target}, loss)))
	}
	p, err := plan.New(t.Context(), a.Model(), plan.Options{Options: a.Options})
	must(err)
	must(report.WriteJSON(&text, report.NewPlan(p, shell.Programs{Exporter: "exporter"})))
	return text.String()
}

func TestARenewedAssessmentEqualsAFreshOne(t *testing.T) {
	options := check.Options{Enabled: collector.OnByDefault, PodNames: true}
	counts := eachSeed(t, 12, func(t *testing.T, d dice, count func(string)) {
		t.Helper()
		s := newRandomStack(d)
		s.addWorkload(d, "web", []string{"worker1", "worker2", "worker3"})
		server := pvetest.NewServer(t, s.pve)
		e := stacktest.Start(t, stacktest.API(server, "pve1"))
		needs := e.Collectors.Needs()
		watched := newWatchedCluster(t, s.objects, needs.Kubernetes)
		earlier := assessment.New(watched.on(e.Sources.Snapshot(t.Context(), needs)), options, nil)
		for step := range 25 {
			if d.oneIn(2) {
				watched.changeOne(t, d, s.objects)
			} else {
				server.Update(func(state *pvetest.State) { changeProxmox(d, state) })
			}
			proxmoxOnly := e.Sources.Snapshot(t.Context(), needs)

			// Pages use the earlier assessment while the next is made.
			var page sync.WaitGroup
			page.Go(func() { everyView(t, earlier) })
			renewed := assessment.New(watched.on(proxmoxOnly), options, earlier)
			page.Wait()

			fresh := assessment.New(newWatchedCluster(t, watched.objects, needs.Kubernetes).on(proxmoxOnly), options, nil)
			if difference := cmp.Diff(everyView(t, fresh), everyView(t, renewed)); difference != "" {
				t.Fatalf("after change %d (-fresh +renewed):\n%s", step, difference)
			}
			count(fmt.Sprint("reused ", sharesFates(earlier, renewed)))
			earlier = renewed
		}
	})
	if counts["reused true"] < 40 || counts["reused false"] < 40 {
		t.Errorf("want many renewals that reuse a simulation, and many that cannot: %v", counts)
	}
}

func sharesFates(earlier, later *assessment.Assessment) bool {
	for i := range later.Losses {
		before, after := earlier.Losses[i].Kubernetes[0].Lost, later.Losses[i].Kubernetes[0].Lost
		if len(before) > 0 && len(after) > 0 && &before[0] == &after[0] {
			return true
		}
	}
	return false
}
