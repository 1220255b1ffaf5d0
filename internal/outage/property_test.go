package outage_test

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/report"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// stacks is how many random stacks a property is tried on.
const stacks = 30

// reading is how a stack is read, by the real readers.
type reading struct {
	server *pvetest.Server
	dump   map[string]string
	off    string // a collector
}

func (r reading) snapshot(t *testing.T) *stack.Snapshot {
	t.Helper()
	c := stacktest.API(r.server, "pve1")
	c.Kubernetes = []config.Kubernetes{{Dumps: config.List{"dump"}, FS: stacktest.Files(r.dump)}}
	needs := collector.New(func(name string) bool { return name != r.off && collector.OnByDefault(name) }, time.Now).Needs()
	needs = report.Needs(needs, report.PlanParts())
	set := sources.New(sources.Options{Needs: needs, Logger: slog.New(slog.DiscardHandler), Now: time.Now})
	if err := set.Apply(t.Context(), c); err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	set.Await(t.Context(), func(health.Progress) {})
	return set.Snapshot(t.Context(), needs)
}

func outcomes(t *testing.T, snapshot *stack.Snapshot) []*outage.Outcome {
	t.Helper()
	targets, err := outage.FindAll(snapshot, []string{"pve1", "pve2", "pve3"})
	if err != nil {
		t.Fatal(err)
	}
	var all []*outage.Outcome
	for _, target := range targets {
		all = append(all, outage.New(snapshot).Assess(outage.Scenario{Hosts: []outage.Target{target}}))
	}
	return all
}

func inWords(snapshot *stack.Snapshot, o *outage.Outcome) string {
	var text strings.Builder
	for _, f := range check.Outcome(outage.New(snapshot), check.Options{Enabled: collector.OnByDefault, PodNames: true}, o) {
		fmt.Fprintf(&text, "  %s %s\n", check.FormatKey(f.Key()), f.Message)
	}
	return text.String()
}

// readLess takes one thing away from a reading, and says what.
func readLess(d dice, r *reading, s randomStack, calls []string) string {
	lists := slices.Sorted(maps.Keys(s.objects))
	list := pick(d, lists)
	switch d.IntN(8) {
	case 0:
		var privilege string
		r.server.Update(func(state *pvetest.State) {
			privilege = pick(d, state.Privileges)
			state.Privileges = slices.DeleteFunc(slices.Clone(state.Privileges), func(p string) bool { return p == privilege })
		})
		return "without " + privilege
	case 1:
		var names []string
		for name := range collector.All {
			names = append(names, name)
		}
		r.off = pick(d, slices.DeleteFunc(names, func(name string) bool { return name == "placement" }))
		return "without the collector " + r.off
	case 2:
		s.objects = maps.Clone(s.objects)
		delete(s.objects, list)
		r.dump = s.dump()
		return "without the list " + list
	case 3, 4:
		list = pick(d, slices.DeleteFunc(lists, func(list string) bool { return len(s.objects[list]) == 0 }))
		s.objects = maps.Clone(s.objects)
		s.objects[list] = slices.Clone(s.objects[list])
		i := d.IntN(len(s.objects[list]))
		s.objects[list][i] = strings.Replace(s.objects[list][i], `"spec": {`, `"spec": 7, "was": {`, 1)
		r.dump = s.dump()
		return fmt.Sprintf("with a bad %s, number %d", list, i)
	}
	path, code := pick(d, calls), pick(d, []int{http.StatusForbidden, http.StatusInternalServerError, 595})
	r.server.Update(func(state *pvetest.State) {
		state.Fault = func(_ string, w http.ResponseWriter, request *http.Request) bool {
			hit := request.URL.Path == "/api2/json"+path
			if hit {
				pvetest.Refuse(w, code, "refused")
			}
			return hit
		}
	})
	return fmt.Sprintf("with %d for %s", code, path)
}

// eachSeed runs a subtest for each seed, and sums up what they count. Some run at once, since the readers pace their calls.
func eachSeed(t *testing.T, seeds uint64, try func(t *testing.T, d dice, count func(string))) map[string]int {
	t.Helper()
	var mu sync.Mutex
	counts := map[string]int{}
	var running errgroup.Group
	running.SetLimit(8)
	for seed := range seeds {
		running.Go(func() error {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				try(t, dice{rand.New(rand.NewPCG(seed, seeds))}, func(what string) {
					mu.Lock()
					defer mu.Unlock()
					counts[what]++
				})
			})
			return nil
		})
	}
	_ = running.Wait() // a subtest reports its own failure
	return counts
}

func TestReadingLessNeverGivesAnotherAnswerThanUnknown(t *testing.T) {
	counts := eachSeed(t, stacks, func(t *testing.T, d dice, count func(string)) {
		t.Helper()
		s := newRandomStack(d)
		full := reading{server: pvetest.NewServer(t, s.pve), dump: s.dump()}
		snapshot := full.snapshot(t)
		before := outcomes(t, snapshot)
		calls := slices.Compact(slices.Sorted(slices.Values(full.server.Calls())))
		var healthy pvetest.State
		full.server.Update(func(state *pvetest.State) { healthy = *state })
		for range 8 {
			less := full
			what := readLess(d, &less, s, calls)
			lessSnapshot := less.snapshot(t)
			for i, after := range outcomes(t, lessSnapshot) {
				was, is := before[i].Answer(), after.Answer()
				count(string(was))
				if is != was && is != outage.Unknown {
					t.Errorf("pve%d: %s became %s %s\nbefore:\n%safter:\n%s",
						i+1, was, is, what, inWords(snapshot, before[i]), inWords(lessSnapshot, after))
				} else if is != was {
					count("turned")
				}
			}
			full.server.Update(func(state *pvetest.State) { *state = healthy })
		}
	})
	if min(counts["yes"], counts["cost"], counts["no"], counts["turned"]) < 20 {
		t.Errorf("the stacks are too much alike: %v", counts)
	}
}

// failed returns the snapshot with one part of a source down, and its last data still there.
func failed(s *stack.Snapshot, part string) *stack.Snapshot {
	down := func(parts health.Parts) health.Parts {
		parts = slices.Clone(parts)
		for i := range parts {
			if parts[i].Name == part {
				parts[i].Up = false
				parts[i].Failure = health.Errorf(health.Unreachable, "check it", "it is down")
			}
		}
		return parts
	}
	pve, k8s := *s.Proxmox[0], *s.Kubernetes[0]
	pve.Parts = down(pve.Parts)
	k8s.Parts = down(k8s.Parts)
	changed := *s
	changed.Proxmox = []*proxmox.Snapshot{&pve}
	changed.Kubernetes = []*kube.Snapshot{&k8s}
	changed.Placement = placement.Place(changed.Proxmox, changed.Kubernetes, nil)
	return &changed
}

func TestAGateSaysYesOnTheEmptiedStackAndNotOnceASourceFails(t *testing.T) {
	counts := eachSeed(t, 2*stacks, func(t *testing.T, d dice, count func(string)) {
		t.Helper()
		s := newRandomStack(d)
		snapshot := reading{server: pvetest.NewServer(t, s.pve), dump: s.dump()}.snapshot(t)
		options := plan.Options{Options: check.Options{Enabled: collector.OnByDefault, PodNames: d.oneIn(2)}, CopyDisks: d.oneIn(3)}
		if d.oneIn(2) {
			// The gate must accept only what these match now, and not all that they could.
			for _, kind := range []outage.Kind{outage.SourceDown, "loss_workload", "loss_ha_stuck", "loss_quorum", "loss_ceph", "loss_control_plane"} {
				options.Accept = append(options.Accept, outage.Key{Kind: kind})
			}
		}
		p, err := plan.New(t.Context(), outage.New(snapshot), options)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range p.Rounds {
			if r.Possible != maybe.Yes {
				continue
			}
			gate, emptied, err := r.Emptied(snapshot, &stack.Scratch{})
			if err != nil {
				t.Fatal(err)
			}
			count("rounds")
			if len(gate.Accept) > 0 {
				count("accepting")
			}
			ask := func(s *stack.Snapshot) *outage.Outcome {
				host, err := outage.Find(s, r.Name)
				if err != nil {
					t.Fatal(err)
				}
				return outage.New(s).Assess(gate.Question(host))
			}
			if o := ask(emptied); o.Answer() != outage.Yes {
				t.Errorf("%s: the gate says %s:\n%s", r.Name, o.Answer(), inWords(emptied, o))
			}
			for _, part := range []string{proxmox.PartStatus, proxmox.PartQuorum, proxmox.PartHA, kube.PartNodes} {
				if ask(failed(emptied, part)).Answer() == outage.Yes {
					t.Errorf("%s: the gate says yes while %s is down", r.Name, part)
				}
			}
		}
	})
	if counts["rounds"] < 30 || counts["accepting"] < 5 {
		t.Errorf("the stacks are too much alike: %v", counts)
	}
}
