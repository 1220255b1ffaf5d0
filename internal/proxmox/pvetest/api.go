package pvetest

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// view is the cluster as one endpoint sees it.
type view struct {
	*State
	endpoint string
}

func (s State) view(endpoint string) view {
	s.Cluster = s.seenFrom(endpoint)
	return view{&s, endpoint}
}

func (v view) can(privilege string) bool { return slices.Contains(v.Privileges, privilege) }
func (v view) quorate() bool             { return !v.NoQuorum && !slices.Contains(v.Minority, v.endpoint) }

func (v view) online(h *Host) bool {
	return !h.Offline && slices.Contains(v.Minority, h.Name) == slices.Contains(v.Minority, v.endpoint)
}

func (v view) answer(path string, query url.Values) (any, *refusal) {
	switch {
	case path == "/version":
		return version(), nil
	case path == "/access/permissions":
		return v.permissions(), nil
	case path == "/cluster/resources":
		return v.resources(query.Get("type")), nil
	case !v.can("Sys.Audit"):
		return nil, &refusal{403, "Permission check failed (/, Sys.Audit)"}
	case strings.HasPrefix(path, "/nodes/") && !v.online(v.Host(strings.Split(path, "/")[2])):
		return nil, &refusal{595, "No route to host"}
	}
	for _, topic := range []func(string, url.Values) (any, *refusal, bool){v.answerBackups, v.answerHealth, v.answerMoves} {
		if data, refused, ok := topic(path, query); ok {
			return data, refused
		}
	}
	if strings.HasPrefix(path, "/nodes/") {
		return v.answerHost(strings.Split(path, "/")[2:], query)
	}
	rows := []object{}
	switch path {
	case "/cluster/status":
		rows = v.status()
	case "/cluster/ha/status/manager_status":
		return v.haStatus(), nil
	case "/cluster/ha/resources":
		for i := range v.Guests {
			if g := &v.Guests[i]; g.HA != "" {
				rows = append(rows, object{"sid": g.sid(), "state": g.HA}.with(g.HAConfig))
			}
		}
	case "/storage":
		for _, s := range v.Storages[:len(v.Storages)*digit(v.can("Datastore.Audit"))] {
			rows = append(rows, s.config().with(map[string]string{"storage": s.Name, "type": s.Kind}))
		}
	case "/cluster/replication":
		for _, r := range v.Replications {
			rows = append(rows, object{"id": r.id(), "type": "local", "guest": r.VMID, "jobnum": r.Number, "target": r.Target})
		}
	case "/cluster/config/nodes":
		for i, h := range v.Hosts[:len(v.Hosts)*digit(v.Name != "")] {
			rows = append(rows, object{"name": h.Name, "node": h.Name, "nodeid": strconv.Itoa(i + 1), "quorum_votes": strconv.Itoa(cmp.Or(h.Votes, 1))})
		}
	case "/cluster/config/totem":
		if v.Name == "" {
			return nil, nil
		}
		return object{"cluster_name": v.Name, "config_version": "3"}, nil
	case "/cluster/config/qdevice":
		if v.QDevice == "" || v.QDevice == QDeviceDead {
			return object{}, nil
		}
		return object{"State": v.QDevice, "Model": "Net", "Algorithm": "Fifty-Fifty split", "QNetd host": "192.0.2.99:5403", "Tie-breaker": "Node with lowest node ID"}, nil
	case "/cluster/metrics/export":
		return object{"data": v.export()}, nil
	default:
		return nil, &refusal{501, "Method 'GET " + path + "' not implemented"}
	}
	return rows, nil
}

func version() object { return object{"version": "9.1.4", "release": "9.1", "repoid": "5ac30304"} }

func (v view) permissions() object {
	granted, paths := object{}, object{}
	for _, privilege := range v.Privileges {
		granted[privilege] = 1
		paths = object{"/": granted, "/nodes": granted, "/pool": granted, "/storage": granted, "/vms": granted}
	}
	return paths
}

func (v view) status() []object {
	if v.Host(v.endpoint).NoCorosync {
		return []object{{"type": "node", "id": "node/" + v.endpoint, "name": v.endpoint, "nodeid": 0, "online": 1, "local": 1, "level": "c"}}
	}
	// Proxmox caches this reply, so it stays quorate when corosync dies.
	var rows []object
	if v.Name != "" {
		rows = append(rows, object{"type": "cluster", "id": "cluster", "name": v.Name, "nodes": len(v.Hosts), "version": 3, "quorate": digit(v.quorate())})
	}
	for i := range v.Hosts {
		h := &v.Hosts[i]
		rows = append(rows, object{
			"type": "node", "id": "node/" + h.Name, "name": h.Name, "nodeid": (i + 1) * digit(v.Name != ""), "ip": hostAddress(i),
			"online": digit(v.online(h)), "local": digit(h.Name == v.endpoint), "level": strings.Repeat("c", digit(!h.Silent)),
		})
	}
	return rows
}

func (v view) haStatus() object {
	status := object{"manager_status": v.managerStatus(), "quorum": object{"node": v.endpoint, "quorate": perl(v.quorate() && !v.Host(v.endpoint).isolated())}}
	if v.hasHA() {
		lrm := object{}
		for i := range v.Hosts {
			lrm[v.Hosts[i].Name] = v.lrmStatus(&v.Hosts[i])
		}
		status["lrm_status"] = lrm
	}
	return status
}

func (v view) export() []object {
	rows := []object{}
	add := func(id string, h *Host, metrics object) {
		for metric, value := range metrics {
			rows = append(rows, object{"id": id, "metric": metric, "value": value, "timestamp": v.sampled(h) - h.ExportAge, "type": "gauge"})
		}
	}
	for i := range v.Hosts {
		if h := &v.Hosts[i]; v.online(h) && !h.Silent {
			add("node/"+h.Name, h, object{"uptime": v.uptime(h) - h.ExportAge, "cpu_avg1": 1.25, "cpu_iowait": 0.0625, "swap_total": 8 * GiB, "swap_used": GiB, "net_in": 111000, "net_out": 222000})
		}
	}
	for i := range v.Guests {
		if g, h := &v.Guests[i], v.Host(v.Guests[i].Host); v.online(h) && !h.Silent && !g.stopped() {
			add(fmt.Sprint(g.kind(), "/", g.VMID), h, object{
				"cpu_current": g.CPU, "cpu_max": g.CPUs, "mem_used": g.MemoryUsed, "mem_total": g.Memory, "disk_total": diskSize, "uptime": v.uptime(h) - h.ExportAge - 60,
				"net_in": g.Traffic, "net_out": 2 * g.Traffic, "disk_read": 3 * g.Traffic, "disk_write": 4 * g.Traffic,
			})
		}
	}
	return rows
}

func pressures(percent float64) object {
	return object{"pressurecpusome": percent, "pressureiosome": percent, "pressureiofull": percent, "pressurememorysome": percent, "pressurememoryfull": percent}
}

// answerHost answers /nodes/HOST/..., given the path's elements from HOST on.
func (v view) answerHost(path []string, query url.Values) (any, *refusal) {
	h := v.Host(path[0])
	rows := []object{}
	switch path[1] {
	case "version":
		return version(), nil
	case "status":
		return object{"cpuinfo": h.cpuInfo()}, nil
	case "report":
		return v.report(), nil
	case "subscription":
		return object{"status": "active", "level": "c", "nextduedate": "2030-01-01", "key": SubscriptionKey}, nil
	case "rrddata":
		minute := v.sampled(h) / 60 * 60
		last := pressures(h.Pressure)
		last["time"], last["arcsize"], last["memavailable"] = minute, h.arc(), h.Memory-h.MemoryUsed
		return []object{{"time": minute - 60, "pressurecpusome": 99}, last, {"time": minute + 60}}, nil
	case "replication":
		for _, r := range v.Replications {
			if g := v.Guest(r.VMID); g != nil && g.Host == h.Name {
				row := r.state()
				maps.Copy(row, object{
					"id": r.id(), "type": "local", "guest": r.VMID, "vmtype": g.kind(), "source": h.Name, "target": r.Target, "next_sync": r.nextSync(v.now()),
				})
				if len(path) > 2 && path[2] == row["id"] {
					return row, nil
				}
				rows = append(rows, row)
			}
		}
	case "qemu", "lxc":
		if len(path) == 4 {
			return v.answerGuest(h, path[2], path[3], query.Get("snapshot"))
		}
		for i := range v.Guests {
			if g := &v.Guests[i]; g.Host == h.Name && g.kind() == path[1] {
				row := object{}
				if !g.stopped() {
					row = pressures(g.Pressure)
					row["pressurecpufull"] = g.Pressure
				}
				row["vmid"], row["name"], row["status"], row["cpu"] = g.VMID, g.Name, g.state(), 0
				rows = append(rows, row)
			}
		}
	default:
		return nil, &refusal{501, "Method not implemented"}
	}
	return rows, nil
}

func (v view) answerGuest(h *Host, id, what, snapshot string) (any, *refusal) {
	vmid, _ := strconv.Atoi(id)
	g := v.Guest(vmid)
	switch {
	case g == nil || g.Host != h.Name:
		return nil, &refusal{500, "Configuration file does not exist"}
	case what == "config" && snapshot != "":
		n, _ := strconv.Atoi(strings.TrimPrefix(snapshot, "snap"))
		if n >= len(g.Snapshots) {
			return nil, &refusal{500, "snapshot '" + snapshot + "' does not exist"}
		}
		return g.snapshotConfig(n), nil
	case what == "config":
		return g.config().with(map[string]string{"digest": g.digest()}), nil
	}
	rows := []object{{"name": "current", "description": "You are here!", "digest": g.digest()}}
	for n, at := range g.Snapshots {
		rows = append(rows, object{"name": fmt.Sprint("snap", n), "snaptime": at})
	}
	return rows, nil
}
