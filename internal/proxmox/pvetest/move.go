package pvetest

import (
	"cmp"
	"net/url"
	"strings"
)

// HA describes HA's settings.
type HA struct {
	Rules                     []HARule
	Scheduler, ShutdownPolicy string // empty for the default
	Disarmed                  string // freeze or ignore; empty while it is armed
}

// HARule describes a rule or a group.
type HARule struct {
	Kind, ID string            // node-affinity, resource-affinity or group
	Settings map[string]string // such as resources, nodes, strict and affinity
}

// Mapping describes a resource mapping.
type Mapping struct {
	Kind, Name string // pci, usb or dir
	Hosts      []string
	Live       bool
}

func (m Mapping) entries() []string {
	var entries []string
	for _, host := range m.Hosts {
		entries = append(entries, "node="+host+",id=10de:2684")
	}
	return entries
}

func (c *Cluster) writeMoves(f files) {
	for _, r := range c.HA.Rules {
		name := "ha/rules.cfg"
		if r.Kind == "group" {
			name = "ha/groups.cfg"
		}
		f.section(name, r.Kind+": "+r.ID, object{}.with(r.Settings))
	}
	if c.HA.Scheduler != "" {
		f.printf("datacenter.cfg", "crs: ha=%s\n", c.HA.Scheduler)
	}
	if c.HA.ShutdownPolicy != "" {
		f.printf("datacenter.cfg", "ha: shutdown_policy=%s\n", c.HA.ShutdownPolicy)
	}
	for _, m := range c.Mappings {
		name := "mapping/" + strings.Replace(m.Kind, "dir", "directory", 1) + ".cfg"
		f.printf(name, "%s\n\tmap %s\n%s\n", m.Name, strings.Join(m.entries(), "\n\tmap "), strings.Repeat("\tlive-migration-capable 1\n", digit(m.Live)))
	}
}

func (v view) answerMoves(path string, _ url.Values) (any, *refusal, bool) {
	rows := []object{}
	switch elements := strings.Split(path, "/"); {
	case path == "/cluster/options":
		return v.options(), nil, true
	case path == "/cluster/ha/rules":
		rows = v.ruleRows(false)
	case path == "/cluster/ha/groups":
		rows = v.ruleRows(true)
		if len(rows) == 0 {
			return nil, &refusal{500, "cannot index groups: ha groups have been migrated to rules"}, true
		}
	case strings.HasPrefix(path, "/cluster/mapping/"):
		for _, m := range v.Mappings {
			if m.Kind == elements[3] {
				rows = append(rows, object{"id": m.Name, "type": m.Kind, "map": m.entries(), "live-migration-capable": digit(m.Live)})
			}
		}
	case len(elements) == 4 && elements[1] == "nodes" && elements[3] == "network":
		bridges := v.Host(elements[2]).Bridges
		if bridges == nil {
			bridges = []string{"vmbr0"}
		}
		for _, name := range bridges {
			rows = append(rows, object{"iface": name, "type": "bridge", "active": 1})
		}
		rows = append(rows, v.addressRows(elements[2])...)
	default:
		return nil, nil, false
	}
	return rows, nil, true
}

func (v view) options() object {
	options := object{"keyboard": "en-us"}
	if v.HA.Scheduler != "" {
		options["crs"] = object{"ha": v.HA.Scheduler}
	}
	if v.HA.ShutdownPolicy != "" {
		options["ha"] = object{"shutdown_policy": v.HA.ShutdownPolicy}
	}
	return options
}

func (v view) ruleRows(groups bool) []object {
	rows, key := []object{}, "rule"
	if groups {
		key = "group"
	}
	for _, r := range v.HA.Rules {
		if groups == (r.Kind == "group") {
			rows = append(rows, object{key: r.ID, "type": r.Kind}.with(r.Settings))
		}
	}
	return rows
}

// cpuInfo is the part of /nodes/HOST/status that describes the processor.
func (h *Host) cpuInfo() object {
	const epyc = "fpu lm sse sse2 pni ssse3 sse4_1 sse4_2 popcnt aes avx avx2 bmi1 bmi2 f16c fma abm movbe xsave sse4a"
	return object{"cpus": h.CPUs, "model": cmp.Or(h.CPUModel, "AMD EPYC 7313"), "flags": cmp.Or(h.CPUFlags, epyc)}
}
