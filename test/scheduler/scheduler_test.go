// Package scheduler holds the predicted fates of pods against the real
// scheduler, controllers and Eviction API. docs/verification.md has the method.
package scheduler

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/dump"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/kube/watch"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

var (
	clusters  = flag.Int("clusters", enoughClusters, "how many random clusters to try")
	firstSeed = flag.Int("seed", 0, "the seed of the first cluster")
	keep      = flag.String("keep", "", "a folder for dumps of each server, before and after")
)

const (
	clustersPerServer = 100
	// enoughClusters show every fate, and a steady share of open workloads.
	enoughClusters = 200
)

func TestPredictionsHold(t *testing.T) {
	total := &score{fates: map[string]int{}}
	for first, end := *firstSeed, *firstSeed+*clusters; first < end; first += clustersPerServer {
		t.Run(fmt.Sprint("from seed ", first), func(t *testing.T) {
			for _, trial := range try(t, first, min(first+clustersPerServer, end)) {
				if wrong := total.add(trial); wrong != nil {
					t.Errorf("%s: %q\n%v", trial.name, wrong, trial)
				}
			}
		})
		t.Log(total)
	}
	if total.clusters < enoughClusters {
		return
	}
	if total.open*5 > total.workloads {
		t.Error("more than one workload in five is left open")
	}
	for _, fate := range []string{
		"moves", "refused", "stays", "gone",
		"pending/resources", "pending/taint", "pending/node_affinity", "pending/pod_affinity", "pending/spread", "pending/ports", "pending/volume",
	} {
		if total.fates[fate] == 0 {
			t.Errorf("no pod was %s, so that is not tested", fate)
		}
	}
}

// try runs the clusters of some seeds on one server.
func try(t *testing.T, first, end int) (trials []*trial) {
	t.Helper()
	var all []*cluster
	for seed := first; seed < end; seed++ {
		all = append(all, newCluster(seed))
	}
	s := startServer(t, all)
	s.fill()
	live, saved := s.watched(), readDump(t, s.dump(fmt.Sprint(first, "-before.json")))
	for _, r := range s.runs {
		trial := &trial{cluster: r.cluster, predicted: r.predict(live), before: r.pods}
		if !slices.EqualFunc(trial.predicted, r.predict(saved), sameResult) {
			t.Errorf("%s: the dump gives other fates than the watch\n%v", r.name, trial)
		}
		trials = append(trials, trial)
	}
	s.disrupt()
	for i, r := range s.runs {
		trials[i].after = r.pods
	}
	if *keep != "" {
		s.dump(fmt.Sprint(first, "-after.json"))
	}
	return trials
}

func sameResult(a, b pods.Result) bool {
	return a.Pod.Key() == b.Pod.Key() && a.Fate == b.Fate && a.Reason == b.Reason && a.Gap == b.Gap && a.Pinned == b.Pinned && slices.Equal(a.Lacks, b.Lacks)
}

func storeOptions() store.Options {
	return store.Options{Parts: append(kube.SchedulingParts(), kube.PartNodes, kube.PartPods), Logger: slog.New(slog.DiscardHandler), Now: time.Now}
}

// watched reads the server as the exporter does.
func (s *server) watched() (snapshot *kube.Snapshot) {
	source, err := watch.New(watch.Access{Kubeconfig: s.Kubeconfig}, time.Hour, storeOptions())
	rig.Must(s.t, err)
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	go source.Run(ctx)
	rig.Eventually(s.t, limit, func() error {
		snapshot = source.Snapshot(ctx)
		if in := snapshot.Scheduling; !snapshot.Known.Nodes || !snapshot.Known.Pods || in.Budgets == nil || in.Claims == nil || in.Volumes == nil || in.CSINodes == nil || in.Namespaces == nil {
			return fmt.Errorf("not all parts are read: %v", snapshot.Parts)
		}
		return nil
	})
	return snapshot
}

// dump saves the server's objects with kubectl, and returns the file's path.
func (s *server) dump(name string) string {
	path := filepath.Join(*keep, name)
	if *keep == "" {
		path = filepath.Join(s.t.TempDir(), name)
	}
	text := s.Kubectl(s.t, "", "get", "nodes,pods,pdb,pvc,pv,csinodes,namespaces", "--all-namespaces", "--show-managed-fields", "--chunk-size=0", "-o", "json")
	rig.Must(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func readDump(t *testing.T, path string) *kube.Snapshot {
	t.Helper()
	snapshot := dump.New([]dump.Path{dump.OSPath(path)}, storeOptions()).Snapshot(t.Context())
	if !snapshot.Known.Nodes || !snapshot.Known.Pods {
		t.Fatalf("the dump was not read: %v", snapshot.Parts)
	}
	return snapshot
}
