package dump_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

const (
	nodeBody = `"metadata": {"name": "n1"}, "status": {"allocatable": {"cpu": "2", "pods": "10"}}`
	podBody  = `"metadata": {"name": "p1"}, "spec": {"nodeName": "n1", "containers": [{"resources": {"requests": {"cpu": "500m"}}}]}`
	nodeJSON = `{"apiVersion": "v1", "kind": "Node", ` + nodeBody + `}`
	podJSON  = `{"apiVersion": "v1", "kind": "Pod", ` + podBody + `}`
	nodeYAML = "apiVersion: v1\nkind: Node\nmetadata: {name: n1, creationTimestamp: 2026-01-02T03:04:05Z}\nstatus:\n  allocatable: {cpu: 2, pods: 10}\n"
	podYAML  = "apiVersion: v1\nkind: Pod\nmetadata: {name: p1}\nspec:\n  nodeName: n1\n  containers:\n  - resources: {requests: {cpu: 0.5}}\n"
	quarter  = `node_resource_requests_ratio{node="n1",resource="cpu"} 0.25` + "\n"
)

func startDump(t *testing.T, files map[string]string) *stacktest.Exporter {
	t.Helper()
	return stacktest.Start(t, &config.Config{Kubernetes: []config.Kubernetes{{Dumps: config.List{"."}, FS: stacktest.Files(files)}}})
}

func yamlItem(document string) string {
	return "- " + strings.ReplaceAll(strings.TrimSpace(document), "\n", "\n  ") + "\n"
}

func TestDumpsAsPeopleSaveThem(t *testing.T) {
	const others = `{"apiVersion": "apps/v1", "kind": "Deployment"}, {"apiVersion": "agones.dev/v1", "kind": "GameServer", "metadata": {"name": "a"}}`
	for shape, text := range map[string]string{
		"JSON List":        "{\"apiVersion\": \"v1\", \"items\": [\n" + nodeJSON + ",\n" + others + ",\n" + podJSON + "\n], \"kind\": \"List\"}\n",
		"JSON documents":   nodeJSON + "\n" + podJSON + "\n",
		"JSON array":       "[" + nodeJSON + ",\n" + podJSON + "]\n",
		"JSON typed lists": `{"kind": "NodeList", "apiVersion": "v1", "items": [{` + nodeBody + "}]}\n" + `{"items": [{` + podBody + `}], "kind": "PodList"}`,
		"JSON nested":      `{"kind": "List", "items": [{"kind": "NodeList", "items": [{` + nodeBody + `}]}, {"kind": "List", "items": [` + podJSON + `]}]}`,
		"JSON and dashes":  nodeJSON + "\n---\n" + podJSON + "\n",
		"YAML documents":   "# saved\n---\n" + nodeYAML + "--- # next\n" + podYAML + "---\n",
		"YAML List":        "apiVersion: v1\nitems:\n" + yamlItem(nodeYAML) + yamlItem(podYAML) + "kind: List\n",
		"YAML typed list":  "kind: NodeList\nitems:\n- {" + nodeBody + "}\n---\n" + podYAML,
		"twice":            nodeJSON + podJSON + nodeJSON + podJSON,
	} {
		for way, saved := range stacktest.Saved(text) {
			e := startDump(t, map[string]string{"sub/dump.JSON": saved, "README.md": "{", ".hidden/old.json": "{"})
			if err := e.Scrape(t).Check(quarter + "gameserver* absent"); err != nil || e.Log() != "" {
				t.Errorf("%s, %s: %v\n%s", shape, way, err, e.Log())
			}
		}
	}
}

func TestBadObjectLosesOnlyItself(t *testing.T) {
	badPod := strings.NewReplacer("p1", "p2", "500m", "plenty", "0.5", "plenty")
	for where, text := range map[string]string{
		"a.json:3":  "{\"items\": [\n" + nodeJSON + ",\n" + strings.ReplaceAll(badPod.Replace(podJSON), ", ", ",\n") + ",\n" + podJSON + "]}",
		"b.json:2":  "[" + nodeJSON + ",\n7," + podJSON + "]",
		"f.json:2":  nodeJSON + "\n{" + podBody + "}\n" + podJSON,
		"c.yaml:7":  nodeYAML + "---\n" + badPod.Replace(podYAML) + "---\n" + podYAML,
		"d.yaml:6":  nodeYAML + "---\nkind: [Pod\n---\n" + podYAML,
		"e.yaml:14": "items:\n" + yamlItem(nodeYAML) + yamlItem(podYAML) + "- kind: Pod\nkind: List\n",
	} {
		name, _, _ := strings.Cut(where, ":")
		e := startDump(t, map[string]string{name: text})
		scrape := e.Scrape(t)
		scrape.Want(t, quarter+`source_up{part="pods"} 1`)
		if n := scrape.Value(t, `source_errors_total{part="pods",reason="skipped"}`) + scrape.Value(t, `source_errors_total{part="nodes",reason="skipped"}`); n != 1 {
			t.Errorf("%s: %v skipped", name, n)
		}
		e.WantOneLine(t, where+" ")
	}
}

func TestUnusableDumpIsNeverAnEmptyCluster(t *testing.T) {
	for words, files := range map[string]map[string]string{
		"holds no .json":       {"notes.txt": ""},
		"holds no object":      {"empty.json": ""},
		"that an enabled":      {"table.yaml": "NAME   STATUS\nn1     Ready\n"},
		"cut short":            {"a.json": `{"items": [` + nodeJSON + `, {"kind":`},
		"after line 2":         {"a.json": "{\"items\": [" + nodeJSON + ",\n" + podJSON + " oops]}"},
		"starts at line 1":     {"a.yaml": "items:\n" + yamlItem(nodeYAML) + "- {"},
		"limit of 64MiB":       {"a.yaml": strings.Repeat("#\n", 33<<20)},
		"one object is larger": {"a.json": `{"items": [{"a": "` + strings.Repeat("x", 17<<20) + `"}]}`},
	} {
		e := startDump(t, files)
		e.Scrape(t).Want(t, "source_up{part=\"nodes\"} 0\n node_* absent\n unscheduled_* absent")
		e.WantOneLine(t, words)
	}
}

func TestMissingOrBrokenPodsAreUnknownNotZero(t *testing.T) {
	const nodesOnly = "node_resource_allocatable{resource=\"cpu\"} 2\n node_resource_requests absent\n node_pods absent\n"
	startDump(t, map[string]string{"a.json": nodeJSON}).Scrape(t).Want(t, nodesOnly+`source_up{part="pods"} absent`)
	startDump(t, map[string]string{"a.json": nodeJSON, "b.json": `{"items": [` + podJSON + ","}).Scrape(t).Want(t, nodesOnly+`source_up{part="pods"} 0`)
	startDump(t, map[string]string{"a.json": nodeJSON + `{"kind": "PodList", "items": []}`}).Scrape(t).Want(t, `
		node_resource_requests{resource="cpu"} 0
		node_resource_requests{resource="memory"} 0
		node_resource_requests_ratio{resource="memory"} absent`)
}

// editableDump returns an exporter, and a function that replaces its dump.
func editableDump(t *testing.T, text string) (*stacktest.Exporter, func(string)) {
	t.Helper()
	path, edits := filepath.Join(t.TempDir(), "dump"), 0
	write := func(text string) {
		// Each version gets a size of its own, whatever the clock's resolution.
		edits++
		if err := os.WriteFile(path, fmt.Appendf(nil, "%-*s", 100_000+edits, text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(text)
	return stacktest.Start(t, &config.Config{Kubernetes: []config.Kubernetes{{Dumps: config.List{path}}}}), write
}

func TestNodeFacts(t *testing.T) {
	startDump(t, map[string]string{"a.yaml": `
kind: Node
metadata:
  name: n1
  labels: {node-role.kubernetes.io/worker: "", kubernetes.io/role: worker}
spec:
  taints: [{key: a, effect: NoSchedule}, {key: a, effect: NoSchedule}, {key: a, effect: NoExecute}]
status:
  allocatable: {cpu: 4, memory: 1Gi, pods: 8, hugepages-2Mi: 0, nvidia.com/gpu: 2}
  addresses: [{type: InternalIP, address: 192.0.2.1}, {type: InternalIP, address: 192.0.2.1}]
  conditions: [{type: Ready, status: Unknown}, {type: Ready, status: "True"}]
  images: [{sizeBytes: 5}, {sizeBytes: 6}]
  nodeInfo: {osImage: "quote \" and\nnewline"}
---
kind: Pod
metadata: {name: a}
spec:
  nodeName: n1
  containers:
  - resources: {requests: {cpu: 1001u, memory: 1500m, nvidia.com/gpu: 1}, limits: {memory: 3Gi}}
---
kind: Pod
metadata: {name: b}
spec:
  nodeName: n1
  containers:
  - resources: {requests: {cpu: 1001u, memory: 1500m, example.org/gone: 1}, limits: {memory: 1Gi}}
  - resources: {}
---
kind: Pod
metadata: {name: huge}
spec:
  containers:
  - resources: {requests: {memory: 4Ei}}
  - resources: {requests: {memory: 6Ei}}
---
{kind: NodeMetrics, apiVersion: metrics.k8s.io/v1beta1, metadata: {name: n1}, usage: {cpu: 1500000000n, memory: 512Mi}}
`}).Scrape(t).Want(t, `
		node_info{internal_ip="192.0.2.1",os_image="quote \" and\nnewline"} 1
		node_role 1
		node_taint{effect="NoSchedule"} 1
		node_condition{condition="Ready",status="unknown"} 1
		node_images 2
		node_images_size_bytes 11
		# Each pod is rounded up before the sum.
		node_resource_requests{resource="cpu"} 0.004
		node_resource_requests{resource="memory"} 4
		node_resource_limits_ratio{resource="memory"} 4
		node_resource_requests_ratio{resource="nvidia.com/gpu"} 0.5
		node_resource_requests{resource="hugepages-2Mi",unit="byte"} 0
		node_resource_requests{resource="example.org/gone",unit="integer"} 1
		node_resource_requests_ratio{resource="example.org/gone"} absent
		node_resource_requests{resource="pods"} absent
		node_pods_ratio 0.25
		node_pods_without_limit{resource="cpu"} 2
		node_pods_without_limit{resource="memory"} 1
		node_resource_usage_ratio{resource="cpu"} 0.375
		unscheduled_pods 1
		unscheduled_resource_requests{resource="memory"} 11529215046068469760`)
}
