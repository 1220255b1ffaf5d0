package proxmox

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// HARuleKind says what a rule asks for.
type HARuleKind uint8

// The kinds of rule.
const (
	OnHosts  HARuleKind = iota // node affinity
	Together                   // positive resource affinity
	Apart                      // negative resource affinity
)

// HARule is a rule of PVE 9 that is not disabled, whether or not it conflicts with others.
type HARule struct {
	ID       string
	Kind     HARuleKind
	Services []string       // service IDs, sorted
	Hosts    map[string]int // their priorities
	Strict   bool
	Avoids   bool // a rule on hosts that names those to keep off, and so allows all others
}

// HAGroup is a group of PVE 7 and 8.
type HAGroup struct {
	Hosts                  map[string]int // their priorities
	Restricted, NoFailback bool
}

// HARules is what steers HA's choice of a host.
type HARules struct {
	Rules  []HARule
	Groups map[string]HAGroup
	// NotUnderstood are the rules and groups that are left out, since they have a key or a value that we do not know.
	NotUnderstood []UnknownSetting
	// From datacenter.cfg; each is empty for Proxmox's default.
	Scheduler      string // basic, static or dynamic
	ShutdownPolicy string // conditional, freeze, failover or migrate
}

// UnknownSetting names the first key of a rule that is not understood.
type UnknownSetting struct{ Rule, Key string }

// unknownKey returns the first key of a rule or a group that could mean something we do not model, or "".
func unknownKey(kind string, settings map[string]string) string {
	known := map[string][]string{
		"group":             {"group", "nodes", "restricted", "nofailback"},
		"node-affinity":     {"rule", "resources", "nodes", "strict", "affinity"},
		"resource-affinity": {"rule", "resources", "affinity"},
	}[kind]
	if known == nil {
		return "type"
	}
	affinity := settings["affinity"]
	if affinity != "positive" && affinity != "negative" && (affinity != "" || kind == "resource-affinity") {
		return "affinity"
	}
	known = append(known, "type", "comment", "digest", "order", "errors")
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(known, key) {
			return fmt.Sprintf("%.40s", key)
		}
	}
	return ""
}

// Add takes a rule or a group by its settings, which the files and the API name alike.
func (r *HARules) Add(kind, id string, settings map[string]string) error {
	// HA looks only at whether the key is there.
	if _, disabled := settings["disable"]; disabled {
		return nil
	}
	hosts, err := parsePriorities(settings["nodes"])
	if err != nil {
		return err
	}
	if key := unknownKey(kind, settings); key != "" {
		r.NotUnderstood = append(r.NotUnderstood, UnknownSetting{Rule: id, Key: key})
		return nil
	}
	rule := HARule{ID: id, Services: ParseList(settings["resources"])}
	switch affinity := settings["affinity"]; {
	case kind == "group":
		if r.Groups == nil {
			r.Groups = map[string]HAGroup{}
		}
		r.Groups[id] = HAGroup{Hosts: hosts, Restricted: ParseBool(settings["restricted"]), NoFailback: ParseBool(settings["nofailback"])}
		return nil
	case kind == "node-affinity":
		rule.Hosts = hosts
		rule.Strict = ParseBool(settings["strict"])
		rule.Avoids = affinity == "negative"
	case affinity == "positive":
		rule.Kind = Together
	default:
		rule.Kind = Apart
	}
	r.Rules = append(r.Rules, rule)
	return nil
}

// SetOption takes one key of datacenter.cfg.
func (r *HARules) SetOption(key, value string) {
	switch key {
	case "crs":
		r.Scheduler = property(value, "ha")
	case "ha":
		r.ShutdownPolicy = property(value, "shutdown_policy")
	}
}

// parsePriorities reads a list such as "pve1:2,pve2".
func parsePriorities(list string) (map[string]int, error) {
	hosts := map[string]int{}
	for _, item := range ParseList(list) {
		host, number, given := strings.Cut(item, ":")
		priority, err := strconv.ParseUint(number, 10, 31)
		if given && err != nil {
			return nil, fmt.Errorf("nodes has %.40q, want HOST or HOST:PRIORITY", item)
		}
		hosts[host] = int(priority)
	}
	return hosts, nil
}
