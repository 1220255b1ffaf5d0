package ceph

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// flaggedOSD is an OSD at one place of the CRUSH tree, with every flag that covers it there.
type flaggedOSD struct {
	item, parent *proxmox.CrushItem
	flags        []FlagSet
}

func (o flaggedOSD) has(flag string) bool {
	return slices.ContainsFunc(o.flags, func(set FlagSet) bool { return set.Flag == flag })
}

// flaggedOSDs returns the OSDs of the matching hosts. A flag can be set for the cluster, a bucket, a device class or one OSD.
func flaggedOSDs(c proxmox.Ceph, match func(host string) bool) []flaggedOSD {
	with := func(inherited []FlagSet, on string, flags []string) []FlagSet {
		inherited = slices.Clip(inherited)
		for _, flag := range flags {
			inherited = append(inherited, FlagSet{Flag: flag, On: on})
		}
		return inherited
	}
	var found []flaggedOSD
	var walk func(item, parent *proxmox.CrushItem, flags []FlagSet)
	walk = func(item, parent *proxmox.CrushItem, flags []FlagSet) {
		flags = with(flags, item.Name, c.Status.ItemFlags[item.Name])
		for _, child := range item.Children {
			walk(child, item, flags)
		}
		if osd := item.OSD; osd != nil && match(osd.Host) {
			found = append(found, flaggedOSD{item, parent, with(flags, osd.Class, c.Status.ClassFlags[osd.Class])})
		}
	}
	for _, root := range c.Layout.Roots {
		walk(root, nil, with(nil, "", c.Flags()))
	}
	return found
}

// flagsWith returns each flag with one of the effects that covers a running OSD of the lost hosts.
func (l loss) flagsWith(effects ...proxmox.CephFlagEffect) []FlagSet {
	var found []FlagSet
	for _, osd := range flaggedOSDs(l.Ceph, l.lost) {
		for _, set := range osd.flags {
			if osd.item.OSD.Up && slices.Contains(effects, proxmox.EffectOfCephFlag(set.Flag)) && !slices.Contains(found, set) {
				found = append(found, set)
			}
		}
	}
	return found
}

func (l loss) checkFlags() []Reason {
	var reasons []Reason
	for _, set := range l.flagsWith(proxmox.FlagHidesDownOSDs) {
		reasons = append(reasons, set)
	}
	for _, set := range l.flagsWith(proxmox.FlagUnknown) {
		reasons = append(reasons, FlagNotUnderstood{Flag: set.Flag})
	}
	return reasons
}

func (l loss) checkRecovery() []FlagSet {
	return l.flagsWith(proxmox.FlagKeepsOSDsDown, proxmox.FlagStopsRecovery)
}
