package packages

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

const (
	namespace = "monitoring"
	// name is that of the release, and so of its objects.
	name = "pvestack-exporter"

	requiredValues = "{clusterName: games, image: {repository: example.invalid/exporter, tag: dev}}"
	optionalValues = `
serviceMonitor: {enabled: true, labels: {release: prometheus}}
prometheusRule: {enabled: true, labels: {release: prometheus}}
dashboards: {enabled: true}
`
)

func chartDir() string { return filepath.Join(rig.Root(), "deploy", "helm", name) }

// helm returns a command that has the values on top of the required ones.
func helm(t *testing.T, values string, args ...string) *exec.Cmd {
	t.Helper()
	return exec.Command(rig.Tool(t, "helm"), append(args, "--namespace="+namespace,
		"--values="+rig.WriteFile(t, "required.yaml", requiredValues), "--values="+rig.WriteFile(t, "values.yaml", values))...)
}

func render(t *testing.T, chart, values string) string {
	t.Helper()
	return rig.Output(t, helm(t, values, "template", name, chart))
}

// objects returns the manifest's objects of one kind.
func objects[T any](t *testing.T, manifest, kind string) []T {
	t.Helper()
	var found []T
	for document := range strings.SplitSeq(manifest, "\n---\n") {
		if strings.Contains(document, "\nkind: "+kind+"\n") {
			found = append(found, decode[T](t, document))
		}
	}
	return found
}

// object returns the manifest's only object of a kind.
func object[T any](t *testing.T, manifest, kind string) T {
	t.Helper()
	found := objects[T](t, manifest, kind)
	if len(found) != 1 {
		t.Fatalf("got %d of the kind %s, want one", len(found), kind)
	}
	return found[0]
}

func decode[T any](t *testing.T, document string) T {
	t.Helper()
	data, err := yaml.ToJSON([]byte(document))
	rig.Must(t, err)
	var value T
	rig.Must(t, json.Unmarshal(data, &value))
	return value
}
