package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func usageMetrics(c *expo.Catalog) fill {
	node := c.Subject("kube_cluster", "node")
	var (
		usage = node.Gauge("node_resource_usage", "CPU and working set in use on the node, from metrics.k8s.io.", "resource", "unit")
		ratio = node.Gauge("node_resource_usage_ratio", "Usage divided by allocatable, as kubectl top node shows it.", "resource")
	)
	return eachKubernetes(func(w *expo.Writer, k *kube.Snapshot) {
		for i := range k.Nodes {
			n := &k.Nodes[i]
			o := node.Of(w, k.Name, n.Name)
			write := func(resource string, used maybe.Float) {
				o.Reading(usage, used, resource, kube.Unit(resource))
				o.Reading(ratio, used.Div(maybe.Of(n.Allocatable.Get(resource).Base())), resource)
			}
			write(kube.CPU, n.Usage.Cores)
			write(kube.Memory, n.Usage.MemoryBytes)
		}
	})
}
