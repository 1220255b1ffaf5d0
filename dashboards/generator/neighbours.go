package generator

import "fmt"

const (
	// These are for a dashboard that has no variable for that layer's cluster: the node's placement picks it.
	anyProxmox    scope = `pve_cluster!=""`
	anyKubernetes scope = `kube_cluster!=""`

	anyHost  = "pve_cluster, pve_host"
	anyGuest = "pve_cluster, vmid"

	noGuestOfNode = "No guest is matched to this node"
)

// underNode keeps the series of the chosen node's host or guest, as key says.
func underNode(key, expr string) string {
	return fmt.Sprintf("%s and on (%s) %s", expr, key, oneNode.newest("node", anyHost+", vmid", "placement_info"))
}

// besideNode keeps the series of the guests on the chosen node's host, and adds their names.
func besideNode(expr string) string {
	guests := underNode(anyHost, anyProxmox.newest(anyGuest, "name, pve_host", "guest_info"))
	return fmt.Sprintf("(%s) * on (%s) group_left (name) (%s)", expr, anyGuest, guests)
}

func neighbourPanels() []panel {
	waits := func(key, metric string) string {
		return by("max", "resource", underNode(key, anyProxmox.gauge(key+", resource", metric, `stall="some"`)))
	}
	ofItsHost := func(metric string) string {
		return "max(" + underNode(anyHost, anyProxmox.gauge(anyHost, metric)) + ")"
	}
	both := func(in, out string) string {
		return anyProxmox.rate(anyGuest, in) + " + " + anyProxmox.rate(anyGuest, out)
	}
	busiest := func(title, what string, f format, expr string) panel {
		return graph(title, what+", for the ten guests of the node's host with the highest peak. Its own guest can be one.", f,
			line{"{{name}} ({{vmid}})", topTen(besideNode(expr))}).sized(8, 8)
	}
	return allOrElse(noGuestOfNode,
		graph("Pressure on its guest and host", "Share of time in which some tasks waited. If the host waits too, look at the guests below.",
			ratio(),
			line{"guest {{resource}}", waits(anyGuest, "guest_pressure_ratio")},
			line{"host {{resource}}", waits(anyHost, "host_pressure_ratio")}).orElse("Needs a matched guest on PVE 9"),
		graph("CPU of its host", "Shares of the host's CPU time. Before PVE 9, go by these.", ratio(),
			line{"in use", ofItsHost("host_cpu_usage_cores") + " / " + ofItsHost("host_cpu_capacity_cores")},
			line{"iowait", ofItsHost("host_cpu_iowait_ratio")}),
		busiest("Neighbours by CPU", "CPUs in use", cores(), anyProxmox.gauge(anyGuest, "guest_cpu_usage_cores")),
		busiest("Neighbours by disk I/O", "Read and written", bandwidth(), both("guest_disk_read_bytes_total", "guest_disk_written_bytes_total")),
		busiest("Neighbours by traffic", "Received and sent", bandwidth(),
			both("guest_network_receive_bytes_total", "guest_network_transmit_bytes_total")),
	)
}
