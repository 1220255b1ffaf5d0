package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
)

func usageMetrics(c *catalog) fill {
	node := c.subject("kube_cluster", "node")
	var (
		usage = node.gauge("node_resource_usage", "CPU and working set in use on the node, from metrics.k8s.io.", "resource", "unit")
		ratio = node.gauge("node_resource_usage_ratio", "Usage over allocatable, as kubectl top node shows it.", "resource")
	)
	return eachKubernetes(func(w *writer, k *kube.Snapshot) {
		for i := range k.Nodes {
			n := &k.Nodes[i]
			o := node.of(w, k.Name, n.Name)
			write := func(resource string, used maybe.Float) {
				o.reading(usage, used, resource, kube.Unit(resource))
				o.reading(ratio, used.Div(maybe.Of(n.Allocatable.Get(resource).Base())), resource)
			}
			write(kube.CPU, n.Usage.Cores)
			write(kube.Memory, n.Usage.MemoryBytes)
		}
	})
}
