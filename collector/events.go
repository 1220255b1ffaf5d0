package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
)

func eventMetrics(c *expo.Catalog) fill {
	node := c.Subject("kube_cluster", "node")
	events := node.Counter("node_events_total", "Events about the node since the exporter started. The severity is Normal or Warning.", "reason", "severity")
	return eachKubernetes(func(w *expo.Writer, k *kube.Snapshot) {
		for i := range k.Nodes {
			o := node.Of(w, k.Name, k.Nodes[i].Name)
			for _, e := range k.Nodes[i].EventCounts {
				o.Set(events, e.Count, e.Reason, e.Severity)
			}
		}
	})
}
