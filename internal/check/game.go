package check

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func gameChecks() []Check {
	return []Check{
		{
			ID: "gameservers_crashed", Severity: Warning, Collector: "gameserver", Doc: "a set has a server that has crashed",
			Reads: []string{kube.PartGameServerSets}, Run: eachKubernetes(gameServersCrashed),
		},
		{ID: "loss_gameservers", Causes: []outage.Kind{outage.PlayersDropped}, CauseDoc: "occupied game servers run there", Explain: playersDropped},
	}
}

func gameServersCrashed(r *run, source *kube.Snapshot) {
	for _, set := range source.Games {
		crashed := 0
		for _, server := range set.Servers {
			if server.Crashed {
				crashed++
			}
		}
		if crashed == 0 {
			continue
		}
		subject, where := Subject{KubeCluster: source.Name, Namespace: set.Namespace}, "Namespace "+set.Namespace
		if set.Name != "" {
			subject.WorkloadKind, subject.Workload, where = set.System.SetKind, set.Name, set.System.SetKind+" "+set.Namespace+"/"+set.Name
		}
		r.add(subject, fmt.Sprintf("%s has %s.", r.of(source, where), words.Plural(crashed, "crashed game server")),
			fmt.Sprintf("Look for %s in kubectl get %s -n %s, and read the pod's log.", set.System.CrashedState, set.System.Resource, set.Namespace))
	}
}

func playersDropped(r *run, c *outage.Cause) {
	r.add(kubeSubject(c.Kube),
		fmt.Sprintf("%s drops the players of %s.", r.losing(c.Kube.Hosts...), r.of(c.Kube.Cluster.Source, words.Plural(c.Games.Occupied, "occupied game server"))),
		"Wait until none there is in "+c.Games.System.OccupiedState+".")
}
