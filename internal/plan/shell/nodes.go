package shell

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/game"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

func (w writer) kubectl(n plan.Nodes) string {
	return join([]string{"kubectl"}, w.programs.Kubectl[n.Source.Name])
}

func nodeNames(n plan.Nodes) prose.Text {
	return prose.Join(n.Names, "and", func(name string) prose.Text { return check.NodeName(n.Source, name) })
}

func (w writer) nodeStep(name string, n plan.Nodes, message prose.Text, command string) Step {
	s := Step{Name: name, Message: message, Command: command, Subject: stack.Subject{KubeCluster: n.Source.Name}}
	if len(w.plan.Snapshot.Kubernetes) > 1 {
		s.Message = prose.Format("In %s: %s", prose.Name(n.Source.Name, s.Subject), message)
	}
	if len(n.Names) == 1 {
		s.Subject.Node = n.Names[0]
	}
	return s
}

func (w writer) cordon(a plan.Cordon) Step {
	verb, message := "cordon", prose.Format("Keep new pods off %s.", nodeNames(a.Nodes))
	if a.Uncordon {
		verb, message = "uncordon", prose.Format("Let pods onto %s again.", nodeNames(a.Nodes))
	}
	return w.nodeStep(verb, a.Nodes, message, w.kubectl(a.Nodes)+line(" %s %s --request-timeout=%s", verb, a.Names, duration(w.timeout)))
}

func (w writer) gameStep(n plan.Nodes, s game.Step) Step {
	return w.nodeStep(s.Action, n, prose.Plain(s.Message), w.limited(s.Command))
}

func (w writer) waitPlayers(a plan.WaitPlayers) Step {
	return w.gameStep(a.Nodes, a.System.Empty(w.kubectl(a.Nodes), a.Names).BeforeDrain[0])
}

func (w writer) releaseGameServers(a plan.ReleaseGameServers) Step {
	return w.gameStep(a.Nodes, a.System.Empty(w.kubectl(a.Nodes), a.Names).AfterDrain[0])
}

// drain has the flags that lose data only where kubectl would refuse without them.
func (w writer) drain(a plan.Drain) Step {
	message := prose.Format("Drain %s.", nodeNames(a.Nodes))
	flags := []string{"--ignore-daemonsets", "--timeout=" + duration(a.PerNode)}
	add := func(flag, sentence string) {
		flags = append(flags, flag)
		message = prose.Sentences(message, prose.Plain(sentence))
	}
	if a.DeletesEmptyDirs {
		add("--delete-emptydir-data", "What pods keep in an emptyDir is lost.")
	}
	if a.EndsBarePods {
		add("--force", "Pods with no controller end for good.")
	}
	if a.SkipsStuckPods {
		add(fmt.Sprintf("--skip-wait-for-delete-timeout=%.0f", outage.StuckAfter.Seconds()), "Pods that are stuck terminating are left behind.")
	}
	if a.MayMissPlayers {
		message = prose.Format("%s No game server ran there when this plan was made. If one may have come since, plan again first.", message)
	}
	return w.nodeStep("drain", a.Nodes, message, w.kubectl(a.Nodes)+" drain "+join(a.Names, flags))
}

// waitNodes asks again if the API server, which may be on the host, does not answer yet.
func (w writer) waitNodes(a plan.WaitNodes) Step {
	ready := w.kubectl(a.Nodes) + line(" wait --for=condition=Ready --timeout=1m node %s", a.Names)
	return w.nodeStep("wait_nodes", a.Nodes, prose.Format("Wait for %s to be Ready.", nodeNames(a.Nodes)), w.limited(until(ready)))
}
