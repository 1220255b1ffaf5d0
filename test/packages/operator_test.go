package packages

import (
	"encoding/json"
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pvestack/pvestack_exporter/test/rig"
)

type rule struct {
	Alert, Record string
	Labels        map[string]string
}

// renderedRules returns each rule's labels by its name, once promtool has accepted them.
func renderedRules(t *testing.T, values string) map[string]map[string]string {
	t.Helper()
	manifest := render(t, chartDir(), values)
	spec := object[struct{ Spec json.RawMessage }](t, manifest, "PrometheusRule").Spec
	rig.Output(t, exec.Command(rig.Tool(t, "promtool"), "check", "rules", rig.WriteFile(t, "rules.yml", string(spec))))
	rules := map[string]map[string]string{}
	for _, group := range decode[struct{ Groups []struct{ Rules []rule } }](t, string(spec)).Groups {
		for _, r := range group.Rules {
			rules[r.Alert+r.Record] = r.Labels
		}
	}
	return rules
}

func TestAlertsCanBeTurnedOffAndLabelled(t *testing.T) {
	t.Parallel()
	want := renderedRules(t, optionalValues)
	delete(want, "PvestackNoFreeGameServer")
	for name, labels := range want {
		if strings.HasPrefix(name, "Pvestack") { // and not a recording rule
			labels["team"] = "games"
		}
	}
	maps.Copy(want["PvestackNodeNotReady"], map[string]string{"severity": "critical", "team": "nodes"})
	got := renderedRules(t, `
prometheusRule:
  enabled: true
  alertLabels: {team: games}
  alerts:
    PvestackNoFreeGameServer: {enabled: false}
    PvestackNodeNotReady: {enabled: true, labels: {severity: critical, team: nodes}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestThresholdsAndRunbooksReachTheAlerts(t *testing.T) {
	t.Parallel()
	manifest := render(t, chartDir(), `
prometheusRule:
  enabled: true
  thresholds: {disk_life_left_ratio: 0.25, certificate_days: 30}
  runbookURL: https://wiki.example/runbooks`)
	rules := rig.WriteFile(t, "rules.yml", string(object[struct{ Spec json.RawMessage }](t, manifest, "PrometheusRule").Spec))
	rig.Output(t, exec.Command(rig.Tool(t, "promtool"), "test", "rules", rig.WriteFile(t, "test.yml", fmt.Sprintf(`
rule_files: [%q]
tests:
  - input_series:
      - {series: 'pvestack_host_disk_life_left_ratio{pve_cluster="lab", pve_host="pve1", device="sda"}', values: 0.2x20}
    alert_rule_test:
      - eval_time: 20m
        alertname: PvestackHostDiskWorn
        exp_alerts:
          - exp_labels: {severity: warning, pve_cluster: lab, pve_host: pve1, device: sda}
            exp_annotations:
              summary: An SSD is nearly worn out.
              description: Disk sda of host pve1 of lab has 20%% of its rated life left.
              runbook_url: https://wiki.example/runbooks#pvestackhostdiskworn
`, rules))))
}

// The field names are those of the operator's ServiceMonitor.
func TestServiceMonitorRelabelsAndScrapesPVEOverTLS(t *testing.T) {
	t.Parallel()
	const (
		values = `
tls: {existingSecret: cert}
proxmox: [{name: a$1, urls: [pve1], existingSecret: s}]
serviceMonitor:
  enabled: true
  pve: true
  relabelings: [{targetLabel: site, replacement: home}]
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: go_.*}]
`
		endpoints = `
- &common
  port: metrics
  interval: 30s
  scrapeTimeout: 10s
  honorLabels: true
  scheme: https
  tlsConfig: {serverName: pvestack-exporter.monitoring.svc, ca: {secret: {name: cert, key: ca.crt}}}
  metricRelabelings: [{action: drop, sourceLabels: [__name__], regex: go_.*}]
  relabelings: [&site {targetLabel: site, replacement: home}]
- <<: *common
  path: /pve
  params: {target: [a$1]}
  relabelings: [{action: replace, targetLabel: job, replacement: pve}, {action: replace, targetLabel: instance, %s}, *site]
`
	)
	for replicas, instance := range map[string]string{"1": "replacement: a$$1", "2": "sourceLabels: [__meta_kubernetes_pod_name], replacement: a$$1/$1"} {
		got := object[struct{ Spec struct{ Endpoints []any } }](t, render(t, chartDir(), values+"replicas: "+replicas), "ServiceMonitor").Spec.Endpoints
		if diff := cmp.Diff(decode[[]any](t, fmt.Sprintf(endpoints, instance)), got); diff != "" {
			t.Errorf("%s replicas: -want +got:\n%s", replicas, diff)
		}
	}
}
