package pvetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// Ceph describes the Ceph of some hosts. An offline host takes its daemons down,
// and the placement groups are not clean until it is back.
type Ceph struct {
	OSDs            []OSD // by ID
	Monitors        []string
	MetadataServers []string // hosts; the first that is online is active
	Pools           []CephPool
	Rules           map[string]string // the steps of each, joined by "; "
	NoOut           bool
	Paused          bool // by ceph osd pause
	NoOutHosts      []string
	Groups          map[string]int    // by state; overrides what follows from the OSDs
	Checks          map[string]string // more health checks, with their severities
	NoManager       bool
}

// OSD describes one.
type OSD struct {
	Host      string
	Bucket    string // the CRUSH bucket of type host; empty for Host
	Rack      string // empty for none
	Class     string // empty for ssd
	Down, Out bool
}

// CephPool describes a pool.
type CephPool struct {
	Name          string
	Size, MinSize int
	Rule          string // empty for replicated_rule
}

// NewCeph returns a healthy Ceph with a monitor and two OSDs on each host, and the pool vms of 3/2.
func NewCeph(hosts ...string) *Ceph {
	c := &Ceph{
		Monitors: hosts, Pools: []CephPool{{Name: "vms", Size: 3, MinSize: 2}},
		Rules: map[string]string{
			"replicated_rule": "take default; chooseleaf firstn 0 type host; emit",
			"by_osd":          "take default; choose firstn 0 type osd; emit",
		},
	}
	for _, host := range hosts {
		c.OSDs = append(c.OSDs, OSD{Host: host}, OSD{Host: host})
	}
	return c
}

// runs is also true for a host outside the cluster.
func (v view) runs(host string) bool {
	return !slices.ContainsFunc(v.Hosts, func(h Host) bool { return h.Name == host && h.Offline })
}

func (v view) hasCeph(host string) bool {
	c := v.Health.Ceph
	return c != nil && (slices.Contains(c.Monitors, host) || slices.ContainsFunc(c.OSDs, func(osd OSD) bool { return osd.Host == host }))
}

func (v view) monitorsUp() []string {
	return slices.DeleteFunc(slices.Clone(v.Health.Ceph.Monitors), func(host string) bool { return !v.runs(host) })
}

func noCephBinary() *refusal { return &refusal{500, "binary not installed: /usr/bin/ceph-mon"} }

func (v view) cephMetadata(scope string) (any, *refusal) {
	versions := object{}
	for i := range v.Hosts {
		if v.hasCeph(v.Hosts[i].Name) {
			versions[v.Hosts[i].Name] = object{"version": object{"str": "19.2.3"}}
		}
	}
	switch {
	case scope == "versions":
		return object{"node": versions}, nil
	case !v.hasCeph(v.endpoint):
		return nil, noCephBinary()
	}
	var osds []object
	for id, osd := range v.Health.Ceph.OSDs {
		osds = append(osds, object{"id": id, "hostname": osd.Host})
	}
	return object{"node": versions, "osd": osds}, nil
}

func (v view) answerCeph(host, what string) (any, *refusal) {
	c := v.Health.Ceph
	switch {
	case !v.hasCeph(host):
		return nil, noCephBinary()
	case 2*len(v.monitorsUp()) <= len(c.Monitors):
		return nil, &refusal{500, "got timeout"}
	}
	rows := []object{}
	switch what {
	case "status":
		return v.cephStatus(), nil
	case "osd":
		return v.osdTree(), nil
	case "crush":
		return c.crushMap(), nil
	case "mon":
		for rank, name := range c.Monitors {
			row := object{"name": name, "host": name, "rank": rank, "state": "stopped"}
			if v.runs(name) {
				row["state"], row["quorum"] = "running", 1
			}
			rows = append(rows, row)
		}
	case "mds":
		rows = v.metadataServers()
	case "pool":
		for _, p := range c.Pools {
			rows = append(rows, object{"pool_name": p.Name, "size": p.Size, "min_size": p.MinSize, "crush_rule_name": cmp.Or(p.Rule, "replicated_rule")})
		}
	default:
		return nil, &refusal{501, "Method not implemented"}
	}
	return rows, nil
}

func (v view) metadataServers() []object {
	rows, active := []object{}, false
	for _, name := range v.Health.Ceph.MetadataServers {
		row := object{"name": name, "host": name, "state": "stopped"}
		switch {
		case v.runs(name) && active:
			row["state"], row["rank"] = "up:standby", -1
		case v.runs(name):
			row["state"], row["rank"], row["fs_name"], active = "up:active", 0, "cephfs", true
		}
		rows = append(rows, row)
	}
	return rows
}

func (v view) cephStatus() object {
	c := v.Health.Ceph
	health, checks := "HEALTH_OK", object{}
	raise := func(name, severity string, raised bool, message string, details ...object) {
		if raised {
			checks[name] = object{"severity": severity, "muted": false, "summary": object{"message": message}, "detail": details}
			if health != "HEALTH_ERR" {
				health = severity
			}
		}
	}
	down := len(slices.DeleteFunc(slices.Clone(c.OSDs), func(osd OSD) bool { return osd.Out || !osd.Down && v.runs(osd.Host) }))
	var flagged, states []object
	for _, host := range c.NoOutHosts {
		flagged = append(flagged, object{"message": "host " + host + " has flags noout"})
	}
	raise("OSD_DOWN", "HEALTH_WARN", down > 0, fmt.Sprint(down, " osds down"))
	raise("MON_DOWN", "HEALTH_WARN", len(v.monitorsUp()) < len(c.Monitors), "a monitor is down")
	raise("MGR_DOWN", "HEALTH_WARN", c.NoManager, "no active mgr")
	raise("OSDMAP_FLAGS", "HEALTH_WARN", c.NoOut, "noout flag(s) set")
	raise("OSDMAP_FLAGS", "HEALTH_WARN", c.Paused, "pauserd,pausewr flag(s) set")
	raise("OSD_FLAGS", "HEALTH_WARN", flagged != nil, "OSDs or CRUSH nodes have flags set", flagged...)
	for name, severity := range c.Checks {
		raise(name, severity, true, strings.ToLower(strings.ReplaceAll(name, "_", " ")))
	}
	groups := c.Groups
	if groups == nil {
		groups = map[string]int{[]string{"active+clean", "active+undersized+degraded"}[digit(down > 0)]: 32 * len(c.Pools)}
	}
	for _, state := range slices.Sorted(maps.Keys(groups)) {
		states = append(states, object{"state_name": state, "count": groups[state]})
	}
	epoch := func(maps ...any) uint32 {
		data, _ := json.Marshal(maps) // they hold only strings, numbers, lists and objects
		return crc32.ChecksumIEEE(data)
	}
	return object{
		"health": object{"status": health, "checks": checks}, "election_epoch": epoch(c.Monitors, v.monitorsUp()),
		"osdmap": object{"epoch": epoch(v.osdTree(), c.Pools, c.Rules, c.NoOutHosts)},
		"fsmap":  object{"epoch": epoch(v.metadataServers()), "by_rank": slices.Repeat([]object{{"rank": 0}}, digit(c.MetadataServers != nil))},
		"mgrmap": object{"available": !c.NoManager}, "pgmap": object{"pgs_by_state": states},
	}
}

func (v view) osdTree() object {
	c := v.Health.Ceph
	root := object{"id": "-1", "name": "default", "type": "root", "children": []object{}}
	buckets := map[string]object{}
	add := func(parent, child object) { parent["children"] = append(parent["children"].([]object), child) }
	bucket := func(parent object, kind, name string) object {
		if buckets[name] == nil {
			buckets[name] = object{"id": fmt.Sprint(-2 - len(buckets)), "name": name, "type": kind, "children": []object{}}
			add(parent, buckets[name])
		}
		return buckets[name]
	}
	for id, osd := range c.OSDs {
		parent, name := root, cmp.Or(osd.Bucket, osd.Host)
		if osd.Rack != "" {
			parent = bucket(root, "rack", osd.Rack)
		}
		add(bucket(parent, "host", name), object{
			"id": fmt.Sprint(id), "name": fmt.Sprint("osd.", id), "type": "osd", "host": name, "device_class": cmp.Or(osd.Class, "ssd"),
			"status": []string{"down", "up"}[digit(!osd.Down && v.runs(osd.Host))], "in": digit(!osd.Out), "crush_weight": 1,
		})
	}
	return object{"flags": strings.Repeat("noout,", digit(c.NoOut)) + "sortbitwise,recovery_deletes", "root": object{"leaf": 0, "children": []object{root}}}
}

func (c *Ceph) crushMap() string {
	var text strings.Builder
	text.WriteString("# begin crush map\nroot default {\n\tid -1\t\t# do not change unnecessarily\n}\n\n# rules\n")
	for id, name := range slices.Sorted(maps.Keys(c.Rules)) {
		fmt.Fprintf(&text, "rule %s {\n\tid %d\n\ttype replicated\n\tstep %s\n}\n", name, id, strings.ReplaceAll(c.Rules[name], "; ", "\n\tstep "))
	}
	return text.String()
}
