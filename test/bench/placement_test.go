package bench

import (
	"fmt"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// BenchmarkFirstVerdict gives the time until each node is placed and each host has
// a verdict, over the API. Every tenth guest is a node.
func BenchmarkFirstVerdict(b *testing.B) {
	for _, test := range []struct {
		name             string
		named, bareMetal bool
	}{
		{"named-as-guests", true, false},
		{"named-as-guests-and-bare-metal", true, true},
		{"other-names-and-bare-metal", false, true},
	} {
		b.Run(test.name, func(b *testing.B) {
			cluster, made := largeCluster(guests), realNodes(nodes)
			for i, node := range made {
				g := &cluster.Guests[i*guests/nodes+i%2] // on every host
				g.CPUs, g.Memory, node.Status.NodeInfo.SystemUUID = 32, 128*pvetest.GiB, g.UUID
				node.Name = fmt.Sprint("worker-", i)
				if test.named {
					node.Name = g.Name
				}
			}
			if test.bareMetal {
				metal := realNode(nodes)
				metal.Name, metal.Status.NodeInfo.SystemUUID = "metal", pvetest.UUID(0)
				metal.Status.Capacity = rig.Resources("cpu=64 memory=263801624Ki pods=110")
				made = append(made, metal)
			}
			server, dump := pvetest.NewServer(b, cluster), writeDumpOf(b, made, 10*nodes, 0)
			c := launch(b, nil, append(server.Flags("pve00"), "--kubernetes.dump="+dump)...)
			c.url += "?collect[]=placement"
			c.prefix, c.series = "pvestack_placement_info{", nodes
			c.await(b, 2*time.Second)
			b.ReportMetric(c.startup.Seconds(), "placed-s")
			c.prefix, c.series = "pvestack_host_loss_safe{", hosts
			c.await(b, 2*time.Second)
			b.ReportMetric(c.startup.Seconds(), "verdicts-s")
			b.ReportMetric(float64(len(server.Calls()))/c.startup.Seconds(), "calls/s")
			b.ReportMetric(0, "ns/op")
		})
	}
}
