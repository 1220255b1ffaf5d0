package pvetest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// resources answers /cluster/resources. It leaves out what the token may not
// see, and turns undefined into 0.
func (v view) resources(only string) []object {
	rows := []object{}
	if only == "" && v.can("Pool.Audit") {
		rows = append(rows, v.poolRows()...)
	}
	for i := range v.Guests {
		if (only == "" || only == "vm") && v.can("VM.Audit") {
			rows = append(rows, v.guestRow(&v.Guests[i]))
		}
	}
	for i := range v.Hosts {
		h := &v.Hosts[i]
		if h.Name != v.endpoint && v.Host(v.endpoint).NoCorosync {
			continue
		}
		if only == "" {
			rows = append(rows, v.hostRow(h), object{"type": "network", "id": "network/" + h.Name + "/zone/localnetwork", "node": h.Name, "status": "ok"})
		}
		for _, s := range v.Storages {
			if (only == "" || only == "storage") && v.can("Datastore.Audit") && s.enabledOn(h.Name) {
				rows = append(rows, storageRow(s, h))
			}
		}
	}
	return rows
}

func (v view) poolRows() []object {
	type sum struct {
		cpus, cores  float64
		memory, used int64
	}
	sums := map[string]sum{}
	for i := range v.Guests {
		if g := &v.Guests[i]; g.Pool != "" && !g.stopped() {
			s := sums[g.Pool]
			sums[g.Pool] = sum{s.cpus + g.CPUs, s.cores + g.CPU*g.CPUs, s.memory + g.Memory, s.used + g.MemoryUsed}
		}
	}
	var rows []object
	for name, s := range sums {
		rows = append(rows, object{
			"type": "pool", "id": "/pool/" + name, "pool": name,
			"uptime": v.now() - bootTime - 60, "maxcpu": s.cpus, "cpu": s.cores / s.cpus, "maxmem": s.memory, "mem": s.used,
		})
	}
	return rows
}

func (v view) hostRow(h *Host) object {
	row := object{"type": "node", "id": "node/" + h.Name, "node": h.Name, "status": "unknown"}
	if !h.Silent && v.can("Sys.Audit") {
		maps.Copy(row, object{"level": "c", "maxcpu": h.CPUs, "maxmem": h.Memory, "maxdisk": rootSize})
		if v.online(h) {
			maps.Copy(row, object{"uptime": v.uptime(h), "cpu": h.CPU, "mem": h.MemoryUsed, "disk": rootSize / 5})
		}
	}
	if !v.online(h) {
		row["status"] = "offline"
	} else if !h.Silent {
		row["status"] = "online"
	}
	if v.hasHA() {
		row["hastate"] = h.haState()
	}
	return row
}

func (v view) guestRow(g *Guest) object {
	row := object{"type": g.kind(), "id": fmt.Sprint(g.kind(), "/", g.VMID), "vmid": g.VMID, "node": g.Host, "status": "unknown"}
	optional := map[string]string{"tags": g.Tags, "lock": g.Lock, "hastate": cmp.Or(g.HAState, g.HA)}
	if v.can("Pool.Audit") {
		optional["pool"] = g.Pool
	}
	for key, value := range optional {
		if value != "" {
			row[key] = value
		}
	}
	h := v.Host(g.Host)
	if h.Silent {
		return row
	}
	on := int64(digit(!g.stopped()))
	maps.Copy(row, object{
		"name": g.Name, "status": g.state(), "template": digit(g.Template), "uptime": on * (v.uptime(h) - 60),
		"maxcpu": g.CPUs, "cpu": float64(on) * g.CPU, "maxmem": g.Memory, "mem": on * g.MemoryUsed, "maxdisk": diskSize, "disk": g.diskUsed(),
		"memhost": on * int64(digit(g.kind() == "qemu")) * (g.MemoryUsed + GiB/8),
		"netin":   on * g.Traffic, "netout": on * 2 * g.Traffic, "diskread": on * 3 * g.Traffic, "diskwrite": on * 4 * g.Traffic,
	})
	return row
}

func storageRow(s Storage, h *Host) object {
	row := object{
		"type": "storage", "id": "storage/" + h.Name + "/" + s.Name, "node": h.Name, "storage": s.Name,
		"plugintype": s.Kind, "content": s.Content, "shared": digit(s.Shared), "status": "unknown",
	}
	if !h.Silent && !slices.Contains(s.InactiveOn, h.Name) {
		row["status"], row["maxdisk"], row["disk"] = "available", s.Total, s.Used
	}
	return row
}
