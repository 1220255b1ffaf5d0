package check

import (
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/pods"
)

func notChecked(r *run, c *outage.Cause) {
	const grant = "Let the exporter list and watch them, or add them to the dump."
	message, fix := "This was not checked: "+c.What+".", "Check it by hand."
	switch c.What {
	case outage.GapKubernetes:
		message, fix = "No Kubernetes source was asked.", "If Kubernetes runs here, give --kubernetes.kubeconfig or --kubernetes.dump."
	case outage.GapCeph:
		message, fix = "Ceph was not checked, since it is not read.", readCeph
	case string(pods.GapBudgets):
		message, fix = "PodDisruptionBudgets were not checked: they are not read, or the status of one is out of date.", grant
	case string(pods.GapVolumes):
		message, fix = "Where the volumes of some pods can be used was not checked.",
			"Let the exporter list and watch claims, volumes and CSINodes, or add them to the dump. A claim that is not bound yet is never checked."
	case string(pods.GapNamespaces):
		message, fix = "Namespaces were not checked, and the affinity of some pods goes by their labels.", grant
	case string(pods.GapScheduling):
		message, fix = "Some pods have a scheduler, a resource claim or a volume that is not modelled.", "--output=json lists them, with the fate unknown."
	case string(pods.GapRoom):
		message, fix = "Whether there is room for some pods depends on the order in which they are placed.", "--output=json lists them, with the fate may_move."
	}
	r.add(Subject{What: c.What}, message, fix)
}
