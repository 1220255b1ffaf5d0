package pvetest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// object is a JSON object, or the settings of a config file, in no order.
type object map[string]any

const (
	diskSize = 32 * GiB
	rootSize = 100 * GiB
)

// What follows is the same in the files and in the API.

func (g *Guest) config() object {
	config := object{"cores": g.CPUs, "memory": fmt.Sprint(g.Memory >> 20)}
	if g.kind() == "lxc" {
		config["hostname"] = g.Name
	} else {
		config["name"], config["cipassword"] = g.Name, Password
	}
	optional := func(key string, set bool, value any) {
		if set {
			config[key] = value
		}
	}
	optional("smbios1", g.UUID != "", "base64=1,serial=eA==,uuid="+g.UUID)
	optional("tags", g.Tags != "", g.Tags)
	optional("lock", g.Lock != "", g.Lock)
	optional("balloon", g.Balloon != 0, g.Balloon>>20)
	optional("onboot", g.OnBoot, 1)
	optional("protection", g.Protection, 1)
	optional("template", g.Template, 1)
	return config.with(g.Config)
}

func (g *Guest) snapshotConfig(n int) object {
	config := object{"onboot": 1, "smbios1": "uuid=" + UUID(0), "snaptime": g.Snapshots[n]}
	if g.SnapshotConfig == nil {
		return config.with(g.Config)
	}
	return config.with(g.SnapshotConfig)
}

func (o object) with(settings map[string]string) object {
	for key, value := range settings {
		o[key] = value
	}
	return o
}

func (s *Storage) config() object {
	config := object{"content": s.Content, "shared": digit(s.Shared)}
	if s.Disabled {
		config["disable"] = 1
	}
	if len(s.Hosts) > 0 {
		config["nodes"] = strings.Join(s.Hosts, ",")
	}
	return config.with(s.Config)
}

func (s *Storage) enabledOn(host string) bool {
	return !s.Disabled && (len(s.Hosts) == 0 || slices.Contains(s.Hosts, host))
}

func (g *Guest) diskUsed() int64 {
	if g.kind() == "lxc" && !g.stopped() {
		return int64(cmp.Or(g.DiskFull, 0.25) * diskSize)
	}
	return 0
}

func (r Replication) state() object {
	return object{"last_sync": r.LastSync, "last_try": r.LastSync + int64(r.Failures)*900, "fail_count": r.Failures, "duration": 2.5}
}

func (c *Cluster) hasHA() bool {
	return slices.ContainsFunc(c.Guests, func(g Guest) bool { return g.HA != "" })
}

func (h *Host) haState() string {
	switch {
	case h.HAState != "":
		return h.HAState
	case h.Maintenance:
		return "maintenance"
	case h.Offline:
		return "unknown"
	}
	return "online"
}

func (c *Cluster) managerStatus() object {
	if !c.hasHA() {
		return object{}
	}
	hosts, requests, services := object{}, object{}, object{}
	for i := range c.Hosts {
		hosts[c.Hosts[i].Name] = c.Hosts[i].haState()
		if c.Hosts[i].Maintenance {
			requests[c.Hosts[i].Name] = object{"maintenance": 1}
		}
	}
	for i := range c.Guests {
		if g := &c.Guests[i]; g.HA != "" && g.HA != "ignored" {
			services[g.sid()] = object{"node": g.Host, "state": cmp.Or(g.HAState, g.HA)}
		}
	}
	status := object{"master_node": c.Hosts[len(c.Hosts)-1].Name, "timestamp": c.now(), "node_status": hosts, "service_status": services, "node_request": requests}
	if c.HA.Disarmed != "" {
		status["disarm"] = object{"mode": c.HA.Disarmed, "state": "disarmed"}
	}
	return status
}

func (c *Cluster) lrmStatus(h *Host) object {
	return object{"timestamp": c.sampled(h) - h.AgentAge, "mode": cmp.Or(h.AgentMode, "active"), "state": "wait_for_agent_lock"}
}

func hostAddress(index int) string { return fmt.Sprintf("192.0.2.%d", index+1) }
