package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func workloadSubject(c *outage.Cause) Subject {
	subject := kubeSubject(c.Kube)
	subject.Namespace, subject.WorkloadKind, subject.Workload = c.Workload.Namespace, c.Workload.Kind, c.Workload.Name
	return subject
}

func (r *run) workloadName(c *outage.Cause) string {
	return r.of(c.Kube.Cluster.Source, c.Workload.Kind+" "+c.Workload.Namespace+"/"+c.Workload.Name)
}

func workloadAtRisk(r *run, c *outage.Cause) {
	if r.avoidable(c.Kube) && c.Kube.TakesPods {
		workloadStops(r, c)
	}
}

func workloadStops(r *run, c *outage.Cause) {
	why, fix := "all its pods run there", "Spread them over hosts with a topology spread constraint."
	switch {
	case c.Workload.Elsewhere > 0:
		why, fix = "its other pods are on nodes that are down", "Bring those back first."
	case !c.Kube.TakesPods:
		fix = "No node elsewhere takes pods, so plan for the downtime."
	}
	r.add(workloadSubject(c), fmt.Sprintf("%s stops %s: %s.", r.losing(c.Kube.Hosts...), r.workloadName(c), why), fix)
}

func onlyPodStops(r *run, c *outage.Cause) {
	r.add(workloadSubject(c), fmt.Sprintf("%s interrupts %s: its only pod runs there.", r.losing(c.Kube.Hosts...), r.workloadName(c)),
		"Move the pod first, or accept the gap.")
}

func podRoomAtRisk(r *run, c *outage.Cause) {
	if r.avoidable(c.Kube) {
		noRoomForPods(r, c)
	}
}

func noRoomForPods(r *run, c *outage.Cause) {
	var lacks []string
	for _, a := range c.Kube.Headroom {
		if a.Value < 0 {
			lacks = append(lacks, a.Name+" ("+words.Quantity(maybe.Of(-a.Base()), kube.Unit(a.Name))+")")
		}
	}
	r.add(kubeSubject(c.Kube),
		fmt.Sprintf("%s leaves pods with nowhere to go: %s are short of %s.", r.losing(c.Kube.Hosts...), r.of(c.Kube.Cluster.Source, "the other nodes"), words.Join(lacks, "and")),
		"Add or grow a node on another host, or lower requests.")
}
