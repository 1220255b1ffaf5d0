package packages

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func TestChartPassesLint(t *testing.T) {
	t.Parallel()
	rig.Output(t, helm(t, optionalValues, "lint", "--strict", chartDir()))
}

func TestChartRefusesBadValues(t *testing.T) {
	t.Parallel()
	const secret = "0d9c41f2"
	for values, want := range map[string]string{
		`clusterName: ""`:                                          "set clusterName",
		`image: {repository: ""}`:                                  "no image is published",
		`image: {tag: ""}`:                                         "set image.tag",
		`collectors: {gameservers: false}`:                         "gameservers",
		`collectors: {events: "false"}`:                            "want boolean",
		`extraArgs: [--no-collector.events]`:                       "so that the permissions follow",
		`overrides: [{node: a, vmid: 100}]`:                        "overrides need an entry in proxmox",
		`proxmox: [{urls: [pve1]}]`:                                "existingSecret",
		`proxmox: [{urls: [], existingSecret: s}]`:                 "needs a URL",
		`proxmox: [{urls: [pve1], existingSecret: s, token: $S}]`:  "'token' not allowed",
		`proxmox: [{urls: ["root:$S@pve1"], existingSecret: s}]`:   "the token belongs in existingSecret",
		`proxmox: [&a {urls: [pve1], existingSecret: secret}, *a]`: "needs a name",
	} {
		out, err := helm(t, strings.ReplaceAll(values, "$S", secret), "template", chartDir()).CombinedOutput()
		if err == nil || !strings.Contains(string(out), want) || strings.Contains(string(out), secret) {
			t.Errorf("%s: want a failure with %q and no secret, got %v:\n%.1000s", values, want, err, out)
		}
	}
}

// The field came with Kubernetes 1.26, and Helm refuses one that the server lacks.
func TestChartFitsTheServersVersion(t *testing.T) {
	t.Parallel()
	for version, want := range map[string]bool{"v1.24.17": false, "v1.25.16+k3s4": false, "v1.26.0-eks-1": true, "v1.34.3": true} {
		manifest := rig.Output(t, helm(t, "replicas: 2", "template", chartDir(), "--kube-version="+version))
		budget := object[policyv1.PodDisruptionBudget](t, manifest, "PodDisruptionBudget")
		if got := budget.Spec.UnhealthyPodEvictionPolicy != nil; got != want {
			t.Errorf("%s: unhealthyPodEvictionPolicy is there: %t", version, got)
		}
	}
}

// only returns the values that turn off every collector but one.
func only(enabled string) string {
	values := "collectors:\n"
	for name := range collector.All {
		values += fmt.Sprintf("  %s: %t\n", name, name == enabled)
	}
	return values
}

func TestPermissionsFollowTheCollectors(t *testing.T) {
	t.Parallel()
	permissions := map[string][]string{
		kube.PartNodes:          {"list /nodes", "watch /nodes"},
		kube.PartPods:           {"list /pods", "watch /pods"},
		kube.PartEvents:         {"list /events", "watch /events"},
		kube.PartUsage:          {"list metrics.k8s.io/nodes"},
		kube.PartGameServers:    {"list game.kruise.io/gameservers", "watch game.kruise.io/gameservers"},
		kube.PartGameServerSets: {"list game.kruise.io/gameserversets", "watch game.kruise.io/gameserversets"},
	}
	check := func(values string, enabled func(string) bool) {
		var want []string
		for _, part := range collector.New(enabled, time.Now).Needs().Kubernetes {
			want = append(want, permissions[part]...)
		}
		slices.Sort(want)
		if got := granted(objects[rbacv1.ClusterRole](t, render(t, chartDir(), values), "ClusterRole")); !slices.Equal(got, want) {
			t.Errorf("%s\ngot  %q\nwant %q", values, got, want)
		}
	}
	check("", func(string) bool { return true })
	for name := range collector.All {
		check(only(name), func(other string) bool { return other == name })
		check("collectors: {"+name+": false}", func(other string) bool { return other != name })
	}
}

func granted(roles []rbacv1.ClusterRole) []string {
	var permissions []string
	for _, role := range roles {
		for _, rule := range role.Rules {
			for _, verb := range rule.Verbs {
				for _, resource := range slices.Concat(rule.Resources, rule.NonResourceURLs) {
					permissions = append(permissions, verb+" "+strings.Join(rule.APIGroups, ",")+"/"+resource)
				}
			}
		}
	}
	slices.Sort(permissions)
	return permissions
}

type ruleGroups struct{ Groups []any }

// The packed chart has left the checkout behind, and with it the targets of its links.
func TestChartCarriesTheProjectsRulesAndDashboards(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rig.Output(t, exec.Command(rig.Tool(t, "helm"), "package", chartDir(), "--version="+release, "--destination="+dir))
	packed := filepath.Join(dir, name+"-"+release+".tgz")
	if files := rig.Output(t, exec.Command("tar", "-tf", packed)); strings.Contains(files, "generator") {
		t.Errorf("the chart holds the generator:\n%s", files)
	}

	var wantGroups []any
	rules := checkout(rig.Root()).files(t, "alerts/*.rules.yml")
	for _, file := range slices.Sorted(maps.Keys(rules)) {
		wantGroups = append(wantGroups, decode[ruleGroups](t, rules[file]).Groups...)
	}
	wantDashboards := slices.Sorted(maps.Values(checkout(rig.Root()).files(t, "dashboards/*.json")))

	for _, chart := range []string{chartDir(), packed} {
		manifest := render(t, chart, optionalValues)
		if got := object[struct{ Spec ruleGroups }](t, manifest, "PrometheusRule").Spec.Groups; !reflect.DeepEqual(got, wantGroups) {
			t.Errorf("%s: its rules are not those of alerts/:\n%v", chart, got)
		}
		var dashboards []string
		for _, configMap := range objects[corev1.ConfigMap](t, manifest, "ConfigMap") {
			if configMap.Labels["grafana_dashboard"] == "1" {
				dashboards = slices.AppendSeq(dashboards, maps.Values(configMap.Data))
			}
		}
		if slices.Sort(dashboards); !slices.Equal(dashboards, wantDashboards) {
			t.Errorf("%s: its %d dashboards are not those of dashboards/", chart, len(dashboards))
		}
	}
}

func TestServiceMonitorReachesThePod(t *testing.T) {
	t.Parallel()
	type monitorSpec struct {
		Selector  struct{ MatchLabels map[string]string }
		Endpoints []struct {
			Port        string
			HonorLabels bool
		}
	}
	manifest := render(t, chartDir(), optionalValues)
	monitor := object[struct{ Spec monitorSpec }](t, manifest, "ServiceMonitor").Spec
	service := object[corev1.Service](t, manifest, "Service")
	pod := object[appsv1.Deployment](t, manifest, "Deployment").Spec.Template

	selects := func(selector, labels map[string]string) bool {
		merged := maps.Clone(labels)
		maps.Copy(merged, selector)
		return len(selector) > 0 && maps.Equal(merged, labels)
	}
	endpoint, port := monitor.Endpoints[0], service.Spec.Ports[0]
	if !selects(monitor.Selector.MatchLabels, service.Labels) || endpoint.Port != port.Name || !endpoint.HonorLabels {
		t.Errorf("the monitor %+v does not fit the service %v", monitor, &service)
	}
	podPort := pod.Spec.Containers[0].Ports[0]
	if !selects(service.Spec.Selector, pod.Labels) || port.TargetPort.StrVal != podPort.Name {
		t.Errorf("the service %v does not fit the pod %v", &service, &pod)
	}
	wantText(t, rig.Output(t, exec.Command(rig.Binary(t), "--help")), fmt.Sprintf("--web.listen-address=:%d ", podPort.ContainerPort))
}
