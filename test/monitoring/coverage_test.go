package monitoring

import (
	"regexp"
	"testing"
)

// notShown gives the reason for each metric that no panel and no rule reads.
func notShown() map[string]string {
	const (
		ofReplica = "it is about one replica of the exporter, and for finding faults in that"
		ofSample  = "the exporter drops old samples itself, so what is shown is fresh"
	)
	return map[string]string{
		"pvestack_exporter_build_info":                   ofReplica,
		"pvestack_scrape_collector_success":              ofReplica,
		"pvestack_scrape_collector_duration_seconds":     ofReplica,
		"pvestack_source_errors_total":                   ofReplica,
		"pvestack_source_last_success_timestamp_seconds": ofReplica,
		"pvestack_cluster_guest_configs_pending":         ofReplica,
		"pvestack_host_sample_timestamp_seconds":         ofSample,
		"pvestack_guest_sample_timestamp_seconds":        ofSample,
		"pvestack_storage_sample_timestamp_seconds":      ofSample,
		"pvestack_simulation_timestamp_seconds":          ofSample,
		"pvestack_node_label":                            "it has only the keys that users name, for their own queries",
		"pvestack_storage_backup_files":                  "pvestack_guest_backup_stored counts the same files for each guest",
		"pvestack_host_loss_safe":                        "pvestack_host_loss_verdict says the same, and more",
	}
}

func TestEachMetricIsOnAPanelOrInARule(t *testing.T) {
	name := regexp.MustCompile(`[\w:]*pvestack_[\w:]+`)
	used := map[string]bool{}
	for _, q := range shippedQueries(t) {
		for _, metric := range name.FindAllString(q.expr, -1) {
			used[histogramOf(metric)] = true
		}
	}
	exceptions := notShown()
	for _, row := range regexp.MustCompile("(?m)^\\| `(pvestack_\\w+)`").FindAllStringSubmatch(read(t, shipped(t, "docs/metrics.md")[0]), -1) {
		metric := row[1]
		if excepted := exceptions[metric] != ""; used[metric] == excepted {
			t.Errorf("%s: on a panel or in a rule: %t, an exception: %t", metric, used[metric], excepted)
		}
		delete(exceptions, metric)
	}
	for metric := range exceptions {
		t.Errorf("the exception %s is no metric", metric)
	}
}

// histogramOf returns the name of the histogram that a series is part of, or else the series' own.
func histogramOf(series string) string {
	return regexp.MustCompile(`_seconds_(bucket|sum|count)$`).ReplaceAllString(series, "_seconds")
}
