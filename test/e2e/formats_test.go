package e2e

import (
	"fmt"
	"maps"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/pvestack/pvestack_exporter/internal/seriestest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// collect prints through client_golang's registry, and the routes through the fast writer.
func TestPrometheusGetsTheSameSeriesInEachFormat(t *testing.T) {
	t.Parallel()
	flags := []string{"--demo", "--proxmox.name=a \"quoted\\\n名"}
	e := rig.StartExporter(t, flags...)
	protocols, config := []string{"PrometheusText0.0.4", "PrometheusProto"}, "scrape_configs:\n"
	for _, protocol := range protocols {
		config += fmt.Sprintf("- {job_name: %[1]s, scrape_protocols: [%[1]s], scrape_interval: 1s, static_configs: [{targets: [%q]}]}\n", protocol, e.Address)
	}
	p := rig.StartPrometheus(t, config, t.TempDir())
	lasting := func(s seriestest.Scrape) map[string]float64 {
		for _, sample := range s {
			// Prometheus adds these two, and takes an empty label for none.
			maps.DeleteFunc(sample.Metric, func(name model.LabelName, value model.LabelValue) bool {
				return name == "job" || name == "instance" || value == ""
			})
			// It also writes a bucket's bound of 1 as 1.0.
			if bound, ok := sample.Metric[model.BucketLabel]; ok {
				sample.Metric[model.BucketLabel] = model.LabelValue(strings.TrimSuffix(string(bound), ".0"))
			}
			sample.Metric[model.MetricNameLabel] = model.LabelValue(strings.TrimPrefix(seriestest.Name(sample), "pvestack_"))
		}
		return s.Without("source_last_success*", "scrape_collector_duration*", "config_*", "simulation_timestamp*").Values()
	}
	want := lasting(seriestest.Parse(t, rig.Output(t, exec.Command(rig.Binary(t), append(flags, "collect")...))))
	for _, protocol := range protocols {
		rig.Eventually(t, soon, func() error {
			got := p.Vector(t, fmt.Sprintf(`{job=%q, __name__=~"pvestack_.*"}`, protocol))
			if diff := cmp.Diff(want, lasting(seriestest.Scrape(got))); diff != "" {
				return fmt.Errorf("%s (-collect +Prometheus):\n%.2000s", protocol, diff)
			}
			return nil
		})
	}
	if served := e.Scrape(t).Value(t, `promhttp_metric_handler_requests_total{code="200"}`); served < 2 {
		t.Errorf("%v scrapes were counted", served)
	}
}
