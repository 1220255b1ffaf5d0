// Package internal_test holds the layout to its rules.
package internal_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// depguard sees only direct imports, and a layer leaks just as well through a third package.
func TestImportsRunOneWay(t *testing.T) {
	const module = "github.com/pvestack/pvestack_exporter/"
	var (
		readers = []string{"internal/proxmox/api", "internal/proxmox/pmxcfs", "internal/kube/store", "internal/kube/watch", "internal/kube/dump", "internal/pbs/api", "internal/proxmox/source"}
		// Each layer may import those before it, and none after it.
		layers = [][]string{
			{"internal/expo"},
			{"internal/game"},
			{"internal/proxmox", "internal/kube"},
			{"internal/pbs", "internal/operator"},
			{"internal/placement", "internal/backup"},
			{"internal/stack"},
			{"internal/outage"},
			{"internal/advice"},
			{"internal/prose"}, // so that an outcome cannot hold a sentence
			{"collector", "internal/check"},
			{"internal/plan", "internal/assessment"},
			{"internal/plan/shell"},
			{"internal/report"},
			{"internal/server"},
		}
	)
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}};{{join .Imports " "}};{{join .Deps " "}}`, module+"cmd/pvestack_exporter").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports, deps := map[string][]string{}, map[string][]string{}
	for line := range strings.Lines(string(out)) {
		if strings.HasPrefix(line, module) {
			fields := strings.Split(strings.ReplaceAll(line, module, ""), ";")
			imports[fields[0]], deps[fields[0]] = strings.Fields(fields[1]), strings.Fields(fields[2])
		}
	}
	forbid := func(graph map[string][]string, from string, others ...string) {
		t.Helper()
		if graph[from] == nil {
			t.Errorf("the program has no package %s", from)
		}
		for _, other := range others {
			if other != from && slices.Contains(graph[from], other) {
				t.Errorf("%s must not depend on %s", from, other)
			}
		}
	}

	const metrics = "github.com/prometheus/client_golang/prometheus"
	for i, layer := range layers {
		for _, name := range layer {
			forbid(deps, name, slices.Concat(layers[i+1:]...)...)
			if name != "internal/server" {
				forbid(deps, name, slices.Concat(readers, []string{"internal/sources", "k8s.io/client-go/rest", "k8s.io/api/core/v1"})...)
			}
		}
	}
	for _, model := range []string{"internal/proxmox", "internal/kube", "internal/placement", "internal/stack", "internal/outage", "internal/check"} {
		forbid(deps, model, "net/http", metrics)
	}
	forbid(deps, "internal/plan", "internal/assessment")
	for _, facts := range []string{"internal/outage", "internal/outage/guests", "internal/outage/pods", "internal/outage/ceph", "internal/plan"} {
		forbid(imports, facts, "internal/words")
	}
	forbid(deps, "internal/poll", "internal/proxmox", "internal/kube")
	for _, reader := range readers {
		otherModel := "internal/proxmox"
		if !strings.HasPrefix(reader, "internal/kube") {
			otherModel = "internal/kube"
		}
		forbid(deps, reader, otherModel, "internal/placement", "internal/expo")
	}
	for name := range imports {
		if name != "internal/sources" && !slices.Contains(readers, name) {
			forbid(imports, name, readers...)
		}
		if strings.HasPrefix(name, "internal/outage") || name == "internal/check" || name == "internal/report" {
			forbid(imports, name, "internal/game/kruise", "internal/game/agones")
		}
	}
}
