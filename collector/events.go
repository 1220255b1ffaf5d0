package collector

import "github.com/pvestack/pvestack_exporter/internal/kube"

func eventMetrics(c *catalog) fill {
	node := c.subject("kube_cluster", "node")
	events := node.counter("node_events_total", "Events about the node since the exporter's first list. The severity is Normal or Warning.", "reason", "severity")
	return eachKubernetes(func(w *writer, k *kube.Snapshot) {
		for i := range k.Nodes {
			o := node.of(w, k.Name, k.Nodes[i].Name)
			for _, e := range k.Nodes[i].EventCounts {
				o.set(events, e.Count, e.Reason, e.Severity)
			}
		}
	})
}
