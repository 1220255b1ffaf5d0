package advice_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/advice"
)

// largeLab has 50 pods for each node. Some workloads have two replicas on any two nodes, so that one in as
// many as there are hosts stands on one host. The others have 20 replicas and a budget. Half the guests are HA's.
func largeLab(hosts, nodes, pairs int) *lab {
	r := rand.New(rand.NewPCG(1, 2))
	sizes := make([]int64, hosts)
	for i := range sizes {
		sizes[i] = int64(nodes / hosts * 12)
	}
	l := newLab(sizes...)
	names := make([]string, nodes)
	for i := range names {
		names[i] = fmt.Sprint("w", i)
		host := hostName(i % hosts)
		if i < 3 {
			names[i] = fmt.Sprint("cp", i)
			host = hostName(0)
		}
		if g := l.node(names[i], host, 8); i%2 == 0 {
			g.HA = "started"
		}
	}
	spread := func(name string, replicas int) {
		var on []string
		for _, i := range r.Perm(nodes)[:replicas] {
			on = append(on, names[i])
		}
		l.deploy(name, on...)
	}
	for i := range pairs {
		spread(fmt.Sprint("pair", i), 2)
	}
	for i := range (50*nodes - 2*pairs) / 20 {
		spread(fmt.Sprint("wide", i), 20)
		l.protect(fmt.Sprint("wide", i), 20, 10)
	}
	return l
}

// BenchmarkAdvice has 32 hosts, 1,000 nodes and 50,000 pods.
func BenchmarkAdvice(b *testing.B) {
	for _, pairs := range []int{300, 2000, 20_000} {
		b.Run(fmt.Sprint("pairs=", pairs), func(b *testing.B) {
			snapshot := largeLab(32, 1000, pairs).snapshot(b)
			var a *advice.Advice
			var placements int
			for b.Loop() {
				a = advise(b, snapshot, advice.Options{Progress: func(n int) { placements = n }})
			}
			harms := 0
			for _, h := range a.Hosts {
				harms += len(h.Before.Harms())
			}
			b.ReportMetric(float64(harms), "harms")
			b.ReportMetric(float64(len(a.Left)), "left")
			b.ReportMetric(float64(len(a.Moves)), "moves")
			b.ReportMetric(float64(len(a.Rules)), "rules")
			b.ReportMetric(float64(placements), "placements")
			b.Log("cut short:", a.CutShort)
		})
	}
}
