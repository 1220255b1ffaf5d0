package sources_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/dump"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

const permissionsHead = `# Kubernetes permissions

<!-- Generated from the table of Kubernetes parts by "make generate". -->

See [Kubernetes](kubernetes.md#a-live-cluster) for which of these you need.

| Part | Resource | Verbs | Collectors | Optional |
| --- | --- | --- | --- | --- |
`

// The chart's ClusterRole and the manual follow from the table of Kubernetes parts.
func TestChartAndManualFollowTheKubernetesParts(t *testing.T) {
	chart := "# What each collector reads. `make generate` writes this from the table of Kubernetes parts.\n"
	manual := permissionsHead
	for _, f := range store.Table() {
		var collectors []string
		for name := range collector.All {
			if slices.Contains(collector.New(func(other string) bool { return other == name }, time.Now).Needs().Kubernetes, f.Part) {
				collectors = append(collectors, name)
			}
		}
		if len(collectors) == 0 {
			t.Errorf("no collector needs %s, so the chart would never grant it", f.Part)
		}
		verbs, optional := "list, watch", "no"
		if f.Polled {
			verbs = "list"
		}
		if f.Optional {
			optional = "yes"
		}
		chart += fmt.Sprintf("- {apiGroups: [%q], resources: [%s], verbs: [%s], collectors: [%s], optional: %t, needsProxmox: %t}\n",
			f.Group(), f.Resource, verbs, strings.Join(collectors, ", "), f.Optional, slices.Contains(kube.SchedulingParts(), f.Part))
		manual += fmt.Sprintf("| `%s` | `%s` | %s | `%s` | %s |\n", f.Part, f.ResourceName(), verbs, strings.Join(collectors, "`, `"), optional)
	}
	seriestest.Golden(t, "../../deploy/helm/pvestack-exporter/_files/permissions.yaml", chart)
	seriestest.Golden(t, "../../docs/permissions.md", manual)
}

func TestManualHasTheCommandThatSavesADump(t *testing.T) {
	page, err := os.ReadFile("../../docs/kubernetes.md")
	if err != nil {
		t.Fatal(err)
	}
	joined := strings.ReplaceAll(string(page), "\\\n  ", "")
	if !strings.Contains(joined, dump.Command()+"\n") {
		t.Errorf("docs/kubernetes.md should hold:\n%s", dump.Command())
	}
}
