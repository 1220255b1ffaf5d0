package check

import (
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/operator"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func drainHeld(r *run, c outage.DrainHeld) (message, fix prose.Text) { return r.held("would", c.Held) }

func drainWouldBeHeld(r *run, c outage.DrainWouldBeHeld) (message, fix prose.Text) {
	return r.held("would", c.Held)
}

func drainMayBeHeld(r *run, c outage.DrainMayBeHeld) (message, fix prose.Text) {
	message, fix = r.held("may", c.Held)
	if c.Reason != operator.OperatorUnseen {
		fix = say("%s To try it all the same, accept `%s`.", fix, FormatKey(c.Key()))
	}
	return message, fix
}

// held never advises to loosen the budget, which the operator would only put back.
func (r *run) held(verb string, c outage.Held) (message, fix prose.Text) {
	why, fix := whyHeld(c.Kube.Cluster.Source, c.Hold)
	who := r.of(c.Kube.Cluster.Source, prose.Plain(string(c.Budget.Operator)))
	return say("%s %s hold up a drain of %s: %s.", who, verb, r.hostNames(c.Kube.Hosts), why), fix
}

func whyHeld(source *kube.Snapshot, hold operator.Hold) (why, fix prose.Text) {
	subject := hold.Subject.String()
	switch hold.Reason {
	case operator.LastReplica:
		if len(hold.Places) == 0 {
			return say("the volume %s has a replica there, and no good one anywhere", subject), say("Salvage or delete the volume.")
		}
		return say("the volume %s has good replicas only on %s, and needs one on a schedulable node elsewhere", subject,
				namedNodes(source, hold.Places)),
			say("Move or add a replica on another host, and uncordon any node that is done.")
	case operator.StaysAttached:
		return say("the volume %s is attached to %s, and no eviction detaches it", subject, namedNodes(source, hold.Places)),
			say("Detach it, or stop the DaemonSet or fixed pod that uses it.")
	case operator.NoSpareNode:
		return say("its drain policy moves the replicas of the volume %s first, and they have no node to go to or no copy to read", subject),
			say("Add a Longhorn node, or set node-drain-policy to block-if-contains-last-replica.")
	case operator.MustRebuild:
		return say("its drain policy moves the replicas of the volume %s first, and the room on the other disks is not read", subject),
			say("Check that the other nodes have room.")
	case operator.MayReattach:
		return say("the last replica of the volume %s starts again if its pod is quick to start elsewhere", subject),
			say("Move or add a replica on another host.")
	case operator.SeveralDomains:
		return say("it lets one failure domain drain at a time, and the OSDs there are in %s", words.Join(hold.Places, "and")),
			hostAsFailureDomain()
	case operator.Recovering:
		return say("it protects the OSDs there until Ceph has recovered from the loss of others"),
			say("Bring back any OSD that is down, uncordon its node, and wait. %s", seeRookStatus(subject))
	case operator.NoSuccessor:
		return say("the database %s has no Ready replica on a schedulable node elsewhere to switch over to", subject),
			say("Give it one. For a database of one instance that may be down, set enablePDB to false.")
	case operator.TooFewInstances:
		return say("the database %s would lack two instances at once", subject),
			say("Wait until all its instances are Ready, and keep them on different hosts with the topologyKey %s.", kube.ZoneLabel)
	case operator.OperatorDown:
		return say("no pod of the operator would run to change the budget %s", hold.Budget.String()),
			say("Have the operator run on another host.")
	case operator.OperatorUnseen:
		return say("no pod of the operator is known to run meanwhile and change the budget %s", hold.Budget.String()),
			say("Check that the operator runs.")
	}
	return say("its part %s has a value that is not understood", hold.Unread), say("Upgrade the exporter.")
}

func databaseFailsOver(r *run, c outage.DatabaseFailsOver) (message, fix prose.Text) {
	source := c.Kube.Cluster.Source
	message = say("%s stops the primary of %s, which takes no writes until it has failed over.",
		r.losing(c.Kube.Hosts...), r.of(source, ownerName(source, c.Workload())))
	if c.OperatorLost {
		message = say("%s That waits for CloudNativePG's own pod, which stops too.", message)
	}
	return message, say("Drain its node first, which switches over in seconds.")
}
