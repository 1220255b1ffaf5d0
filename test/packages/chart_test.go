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

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/pvestack/pvestack_exporter/collector"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/kube/store"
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
		`clusterName: ""`:                                              "set clusterName",
		`image: {repository: ""}`:                                      "no image is published",
		`image: {tag: ""}`:                                             "set image.tag",
		`collectors: {gameservers: false}`:                             "gameservers",
		`collectors: {events: "false"}`:                                "want boolean",
		`extraArgs: [--no-collector.events]`:                           "so that the permissions follow",
		`overrides: [{node: a, vmid: 100}]`:                            "overrides need an entry in proxmox",
		`nodeLabels: ["a,b"]`:                                          "nodeLabels",
		`prometheusRule: {enabled: true, alerts: {NodeNotReady: {}}}`:  "the alerts are: Pvestack",
		`prometheusRule: {alertLabels: {my-team: a}}`:                  "my-team",
		`prometheusRule: {enabled: true, thresholds: {storage: 0.9}}`:  "they are: certificate_days, ",
		`prometheusRule: {thresholds: {guest_disk_ratio: 90}}`:         "guest_disk_ratio",
		`prometheusRule: {runbookURL: "https://wiki.example/#a"}`:      "runbookURL",
		`serviceMonitor: {enabled: true, pve: true}`:                   "needs an entry in proxmox",
		`{tls: {existingSecret: s}, extraArgs: [--web.config.file=w]}`: "not both",
		`pbs: [{url: pbs1}]`:                                           "existingSecret",
		`pbs: [{url: "root:$S@pbs1", existingSecret: s}]`:              "the token belongs in existingSecret",
		`pbs: [&a {url: pbs1, existingSecret: s}, *a]`:                 "needs a name",
		`proxmox: [{urls: [pve1]}]`:                                    "existingSecret",
		`proxmox: [{urls: [], existingSecret: s}]`:                     "needs a URL",
		`proxmox: [{urls: [pve1], existingSecret: s, token: $S}]`:      "'token' not allowed",
		`proxmox: [{urls: ["root:$S@pve1"], existingSecret: s}]`:       "the token belongs in existingSecret",
		`proxmox: [&a {urls: [pve1], existingSecret: secret}, *a]`:     "needs a name",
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
	const proxmox = "proxmox: [{urls: [https://pve.example:8006], existingSecret: pve}]\n"
	check := func(values string, enabled func(string) bool) {
		var want, withoutProxmox []string
		parts := collector.New(enabled, time.Now).Needs().Kubernetes
		for _, f := range store.Table() {
			if !slices.Contains(parts, f.Part) {
				continue
			}
			grants := []string{"list " + f.Group() + "/" + f.Resource}
			if !f.Polled {
				grants = append(grants, "watch "+f.Group()+"/"+f.Resource)
			}
			want = append(want, grants...)
			if !slices.Contains(kube.SchedulingParts(), f.Part) {
				withoutProxmox = append(withoutProxmox, grants...)
			}
		}
		wantGranted(t, render(t, chartDir(), proxmox+values), want)
		wantGranted(t, render(t, chartDir(), values), withoutProxmox)
	}
	check("", collector.OnByDefault)
	for name := range collector.All {
		check(only(name), func(other string) bool { return other == name })
		check("collectors: {"+name+": false}", func(other string) bool { return other != name })
	}

	// These are all that the first release asked for.
	released := []string{"list metrics.k8s.io/nodes"}
	for _, resource := range []string{"/nodes", "/pods", "/events", "game.kruise.io/gameservers", "game.kruise.io/gameserversets"} {
		released = append(released, "list "+resource, "watch "+resource)
	}
	wantGranted(t, render(t, chartDir(), proxmox+"optionalPermissions: false"), released)
}

func wantGranted(t *testing.T, manifest string, want []string) {
	t.Helper()
	slices.Sort(want)
	if got := granted(objects[rbacv1.ClusterRole](t, manifest, "ClusterRole")); !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestCollectorsHaveTheExportersDefaults(t *testing.T) {
	t.Parallel()
	flags := func(values string) []string {
		return object[appsv1.Deployment](t, render(t, chartDir(), values), "Deployment").Spec.Template.Spec.Containers[0].Args[1:]
	}
	if got := flags(""); len(got) > 0 {
		t.Errorf("the default values give %q", got)
	}
	values, want := "collectors:\n", []string{}
	for name := range collector.All {
		values += fmt.Sprintf("  %s: %t\n", name, !collector.OnByDefault(name))
		want = append(want, map[bool]string{true: "--no-collector.", false: "--collector."}[collector.OnByDefault(name)]+name)
	}
	if got := flags(values); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

// `helm upgrade --reuse-values` puts the old chart's defaults in place of the new one's.
func TestChartTakesTheFirstReleasesValues(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rig.Output(t, exec.Command("cp", "-RL", chartDir(), dir))
	chart := filepath.Join(dir, name)
	writeFile(t, filepath.Join(chart, "values.yaml"), readFile(t, "testdata", "values-0.1.0.yaml"))
	old, current := render(t, chart, optionalValues+"playersKey: players"), render(t, chartDir(), optionalValues)
	if diff := cmp.Diff(strings.Split(current, "\n"), strings.Split(old, "\n")); diff != "" {
		t.Errorf("-current +old:\n%s", diff)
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
