package collector_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/internal/sources"
	"github.com/pvestack/pvestack_exporter/internal/stack"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func fixedTime() time.Time { return time.Unix(1_798_192_805, 0) }

func all() *collector.Set { return collector.New(func(string) bool { return true }, fixedTime) }

func TestDemoIsGoldenConsistentAndLintFree(t *testing.T) {
	set := all()
	running := sources.New(sources.Options{Needs: set.Needs(), Logger: slog.New(slog.DiscardHandler), Now: fixedTime})
	if err := running.Apply(t.Context(), demo.Config("", "")); err != nil {
		t.Fatal(err)
	}
	defer running.Close()

	// The second scrape reuses the first one's memory.
	for range 2 {
		var text strings.Builder
		snapshot := running.Snapshot(t.Context(), set.Needs())
		scrape := set.Scrape(snapshot, stacktest.Summary(snapshot))
		if err := scrape.Encode(&text, expo.Text{}); err != nil {
			t.Fatal(err)
		}
		seriestest.Golden(t, "testdata/demo.prom", text.String())

		registry := prometheus.NewRegistry()
		registry.MustRegister(scrape)
		if err := testutil.GatherAndCompare(registry, strings.NewReader(text.String())); err != nil {
			t.Errorf("the registry and the fast writer differ: %v", err)
		}
		problems, err := testutil.GatherAndLint(registry)
		if err != nil || len(problems) > 0 {
			t.Errorf("lint: %v %v", err, problems)
		}
	}
}

func TestNeedsFollowTheCollectors(t *testing.T) {
	for _, test := range []struct {
		collect []string
		want    stack.Needs
	}{
		{[]string{"storage"}, stack.Needs{Proxmox: []string{"status", "storage"}}},
		{[]string{"events", "node"}, stack.Needs{Kubernetes: []string{kube.PartNodes, kube.PartPods, kube.PartEvents}}},
		{[]string{"placement"}, stack.Needs{Proxmox: []string{"status", "config", "ha", "quorum", "qdevice", "replication", "ceph", "storage_config", "mappings", "hardware", "ha_rules", "addresses"}, Kubernetes: append([]string{"nodes", "pods", "budgets", "claims", "volumes", "csinodes", "namespaces"}, kube.BackingParts()...), Placement: true}},
	} {
		set, err := all().Filter(test.collect, nil)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(test.want, set.Needs(), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%v: %s", test.collect, diff)
		}
	}
}
