package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

func notChecked(r *run, c *outage.Cause) {
	const (
		grant   = "Let the exporter list and watch them, or add them to the dump."
		overAPI = "Read Proxmox over the API, since the files do not say, or compare the hosts by hand."
	)
	message, fix := "This was not checked: "+c.What+".", "Check it by hand."
	switch c.What {
	case outage.GapKubernetes:
		message, fix = "No Kubernetes source was asked.", "If Kubernetes runs here, give --kubernetes.kubeconfig or --kubernetes.dump."
	case outage.GapCeph:
		message, fix = "Ceph was not checked, since it is not read.", readCeph
	case outage.GapBadInput:
		message, fix = "A line or an object could not be parsed since the exporter started, and may be missing from this answer.",
			`The log names it, under "Skipped bad input". Mend it, or check it by hand.`
	case string(pods.GapBudgets):
		message, fix = "PodDisruptionBudgets were not checked: they are not read, or the status of one is out of date or has failed.",
			grant+" A dump that has none cannot show that the cluster has none."
	case string(pods.GapVolumes):
		message, fix = "Where the volumes of some pods can be used was not checked.",
			"Let the exporter list and watch claims, volumes and CSINodes, or add them to the dump. A claim that is not bound yet is never checked."
	case string(pods.GapNamespaces):
		message, fix = "Namespaces were not checked, and the affinity of some pods goes by their labels.", grant
	case string(pods.GapScheduling):
		message, fix = "Some pods have a scheduler, a resource claim or a volume that is not modelled.", "--output=json lists them, with the fate unknown."
	case string(pods.GapRoom):
		message, fix = "Whether there is room for some pods depends on the order in which they are placed.", "--output=json lists them, with the fate may_move."
	case guests.Bridges:
		message, fix = "Whether the guests' new hosts have their bridges was not checked.", overAPI
	case guests.CPUFlags:
		message, fix = "Whether the processors of the guests' new hosts can run them was not checked.", overAPI
	case guests.Devices:
		message = "Whether the guests' new hosts have their devices was not checked."
	case guests.HARules:
		message, fix = "HA's rules, groups and scheduler were not checked, since they are not read.", "See the source's parts in the report."
	case guests.HATargets:
		message, fix = "HA may choose other hosts than predicted, on which a guest would not fit or start.", "Restrict the guests with HA rules."
	case guests.Replicas:
		message = "Whether a disabled replication job has left a copy on its target was not checked."
	case guests.Snapshots:
		message, fix = "The volumes of the guests' snapshots were not checked.", "Turn on the guest collector, or give the command a longer --timeout."
	case guests.TargetMemory:
		message, fix = "The free memory of the guests' new hosts was not checked.", "Check pvestatd on them."
	case guests.TargetVersion:
		message, fix = "A VM's new host runs an older release of Proxmox VE, whose QEMU may refuse it.", "Upgrade that host first."
	case guests.TargetStorage:
		message, fix = "Whether the storages of the guests' new hosts are active, and have room, was not checked.", "Run pvesm status on them."
	}
	r.add(Subject{What: c.What}, message, fix)
}
