package dump_test

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const podsUnknown = "source_up{part=\"pods\"} 0\n node_resource_requests absent\n"

func TestFileThatKubectlHasNotFilledTakesTheDumpDown(t *testing.T) {
	texts := stacktest.Saved("")
	texts["refused"] = "The connection to the server 127.0.0.1:6443 was refused - did you specify the right host or port?\n"
	texts["logged out"] = "error: You must be logged in to the server (Unauthorized)\n"
	texts["forbidden"] = "Error from server (Forbidden): pods is forbidden\n"
	for name, text := range texts {
		t.Run(name, func(t *testing.T) {
			e := startDump(t, map[string]string{"a.json": nodeJSON + podJSON, "games.json": text})
			e.Scrape(t).Want(t, podsUnknown)
			e.WantOneLine(t, "cannot read games.json")
		})
	}
}

func TestListWithNoObjectsIsNoFault(t *testing.T) {
	e := startDump(t, map[string]string{
		"a.json": nodeJSON + podJSON,
		"b.json": `{"apiVersion": "v1", "items": [], "kind": "List", "metadata": {"resourceVersion": ""}}`,
		"c.yaml": "apiVersion: v1\nitems: []\nkind: List\nmetadata:\n  resourceVersion: \"\"\n",
	})
	if err := e.Scrape(t).Check(quarter); err != nil || e.Log() != "" {
		t.Errorf("%v\n%s", err, e.Log())
	}
}

func TestYAMLListCutAnywhereIsRightOrDown(t *testing.T) {
	list := "apiVersion: v1\nitems:\n" + yamlItem(strings.ReplaceAll(podYAML, "p1", "p2")) + yamlItem(strings.ReplaceAll(podYAML, "p1", "p3")) + "kind: List\n"
	for cut := range len(list) + 1 {
		want := podsUnknown
		if cut > len(list)-len("List\n") {
			want = "node_pods 3"
		}
		if err := startDump(t, map[string]string{"a.json": nodeJSON + podJSON, "b.yaml": list[:cut]}).Scrape(t).Check(want); err != nil {
			t.Errorf("%q: %v", list[:cut], err)
		}
	}
}

func TestCutFileTakesDownTheKindsThatAreSavedWithItsOwn(t *testing.T) {
	startDump(t, map[string]string{
		"nodes.json": nodeJSON, "a.json": event("a", "Rebooted", "") + podJSON, "b.json": `{"items": [` + event("b", "Rebooted", "") + ",",
	}).Scrape(t).Want(t, podsUnknown+`source_up{part="nodes"} 1`)
}

func TestTwoYAMLListsWithNoSeparator(t *testing.T) {
	list := "apiVersion: v1\nitems:\n" + yamlItem(podYAML) + "kind: List\n"
	e := startDump(t, map[string]string{"a.json": nodeJSON + podJSON, "b.yaml": list + list})
	e.Scrape(t).Want(t, podsUnknown)
	e.WantOneLine(t, "already defined at line 1")
}

func TestCostlyYAMLIsRefusedCheaply(t *testing.T) {
	var keys strings.Builder
	for i := range 10_001 {
		fmt.Fprintf(&keys, "k%d: 1\n", i)
	}
	for words, text := range map[string]string{
		"aliases stand for more": "kind: List\nitems:\n- &a {kind: Pod, x: " + strings.Repeat("x", 400_000) + "}\n" + strings.Repeat("- *a\n", 20_000),
		"already defined":        nodeYAML + "---\nkind: Pod\n" + strings.Repeat("a: 1\n", 4000),
		"limit of 10000 keys":    nodeYAML + "---\nkind: Pod\n" + keys.String(),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		e := startDump(t, map[string]string{"a.yaml": text})
		runtime.ReadMemStats(&after)
		e.WantOneLine(t, words)
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
			t.Errorf("%s: %d MiB were allocated", words, allocated)
		}
	}
}

func TestFewAliasesAreRead(t *testing.T) {
	text := "kind: List\nitems:\n" + yamlItem(nodeYAML) + "- &pod {kind: Pod, metadata: {name: a}, spec: {nodeName: n1}}\n- {<<: *pod, metadata: {name: b}}\n"
	startDump(t, map[string]string{"a.yaml": text}).Scrape(t).Want(t, "node_pods 2")
}

func TestAbsurdQuantityLosesOnlyItsObject(t *testing.T) {
	for _, quantity := range []string{"1e400", "1e-999999999"} {
		bad := strings.NewReplacer("p1", "p2", "500m", quantity, "0.5", `"`+quantity+`"`)
		for name, text := range map[string]string{"b.json": bad.Replace(podJSON), "b.yaml": bad.Replace(podYAML)} {
			e := startDump(t, map[string]string{"a.json": nodeJSON + podJSON, name: text})
			e.Scrape(t).Want(t, quarter+`source_errors_total{part="pods",reason="skipped"} 1`)
			e.WantOneLine(t, "Pod p2: it has a quantity")
		}
	}
}

func TestClusterInfoDumpIsNamed(t *testing.T) {
	asJSON, err := os.ReadFile("testdata/cluster-info-dump/dump.txt")
	if err != nil {
		t.Fatal(err)
	}
	asYAML := "apiVersion: v1\nitems:\n" + yamlItem(podYAML) + "kind: PodList\n==== START logs for container app of pod default/p1 ====\n"
	for _, text := range []string{string(asJSON), asYAML} {
		e, _ := editableDump(t, text)
		e.Scrape(t).Want(t, podsUnknown)
		e.WantOneLine(t, "output of kubectl cluster-info dump", "--output-directory")
	}
}

func TestSupportBundle(t *testing.T) {
	e := stacktest.Start(t, &config.Config{Kubernetes: []config.Kubernetes{{Dumps: config.List{"testdata/support-bundle"}}}})
	e.Scrape(t).Want(t, "node_info 1\n source_up{part=\"nodes\"} 1\n source_errors_total{part=\"nodes\",reason=\"skipped\"} 0")
	e.WantOneLine(t, "analysis.json", "no Kubernetes object")
}
