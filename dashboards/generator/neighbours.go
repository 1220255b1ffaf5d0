package generator

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

const (
	// anyProxmox is for a dashboard that has no variable for the Proxmox cluster: the node's placement picks it.
	anyProxmox scope = `pve_cluster!=""`

	anyHost  = "pve_cluster, pve_host"
	anyGuest = "pve_cluster, vmid"
)

func nodeVariable() *dashboard.QueryVariableBuilder {
	return variable("node", "Node", kubernetes.series("node_info"))
}

// underNode keeps the series of the chosen node's host or guest, as key says.
func underNode(key, expr string) string {
	return fmt.Sprintf("%s and on (%s) %s", expr, key, kubernetes.newest("node", anyHost+", vmid", "placement_info", `node="$node"`))
}

// besideNode keeps the series of the guests on the chosen node's host, and adds their names.
func besideNode(expr string) string {
	guests := underNode(anyHost, anyProxmox.newest(anyGuest, "name, pve_host", "guest_info"))
	return fmt.Sprintf("(%s) * on (%s) group_left (name) (%s)", expr, anyGuest, guests)
}

func neighbourPanels() []panel {
	pressure := func(key, metric string) string {
		return by("max", "resource", underNode(key, anyProxmox.gauge(key+", resource", metric, `stall="some"`)))
	}
	ofHost := func(metric string) string {
		return "max(" + underNode(anyHost, anyProxmox.gauge(anyHost, metric)) + ")"
	}
	both := func(in, out string) string {
		return anyProxmox.rate(anyGuest, in) + " + " + anyProxmox.rate(anyGuest, out)
	}
	busiest := func(title, what string, f format, expr string) panel {
		return graph(title, what+", for the ten busiest guests of the node's host at each moment. Its own guest is among them.", f,
			line{"{{name}} ({{vmid}})", "topk(10, " + besideNode(expr) + ")"}).sized(8, 8)
	}
	return []panel{
		graph("Pressure on its guest and host", "Share of time in which some tasks waited. If the host waits too, look at the guests below. PVE 9 and later.", ratio(),
			line{"guest {{resource}}", pressure(anyGuest, "guest_pressure_ratio")}, line{"host {{resource}}", pressure(anyHost, "host_pressure_ratio")}),
		graph("CPU of its host", "Shares of the host's CPU time. Before PVE 9, go by these.", ratio(),
			line{"in use", ofHost("host_cpu_usage_cores") + " / " + ofHost("host_cpu_capacity_cores")}, line{"iowait", ofHost("host_cpu_iowait_ratio")}),
		busiest("Neighbours by CPU", "CPUs in use", cores(), anyProxmox.gauge(anyGuest, "guest_cpu_usage_cores")),
		busiest("Neighbours by disk I/O", "Read and written", bandwidth(), both("guest_disk_read_bytes_total", "guest_disk_written_bytes_total")),
		busiest("Neighbours by traffic", "Received and sent", bandwidth(), both("guest_network_receive_bytes_total", "guest_network_transmit_bytes_total")),
	}
}
