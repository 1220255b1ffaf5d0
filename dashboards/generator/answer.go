package generator

import "fmt"

// answers shows the values of rebootAnswer.
func answers() format {
	f := format{unit: "none", words: []string{"yes", "cost", "unknown", "no"}}
	return f.colored("green").from(1, "orange").from(2, "text").from(3, "red")
}

// rebootAnswer numbers the verdicts from the best. Where replicas disagree, the worse one counts.
func rebootAnswer(s scope, key string) string {
	given := func(verdict string) string {
		return "(" + s.gauge(key, "host_loss_verdict", fmt.Sprintf("verdict=%q", verdict)) + " == 1)"
	}
	return fmt.Sprintf("3 * %s or 2 * %s or %s or 0 * %s", given("no"), given("unknown"), given("cost"), given("yes"))
}

func gapList(s scope) panel {
	return list("Not checked", "What could change the answer for a host, and is neither checked nor accepted. "+
		"pvestack_exporter report --host says how to close each gap.",
		[]string{"pve_host", "what", "pve_cluster"},
		labelsOf(s.gauge("what, "+hostKey, "host_loss_not_checked")),
	).orElse(nothingToList)
}

func volumesOnOneHost() panel {
	return list("Volumes on one host", "Volumes that are meant to outlive a node, and would be out of reach without this host.",
		[]string{"claim", "namespace", "pve_host", "kube_cluster", "pve_cluster"},
		labelsOf(bothLayers.gauge("namespace, claim, "+shareKey, "host_loss_volume_down")),
	).orElse(nothingToList)
}

func storageServers() panel {
	return list("Storages served from within", "Proxmox storages whose server is a host of the cluster, or a guest on one.",
		[]string{"storage", "pve_host", "vmid", "pve_cluster"},
		labelsOf(allProxmox.newest("pve_cluster, storage", "pve_host, vmid", "storage_server_info")),
	).orElse(nothingToList)
}
