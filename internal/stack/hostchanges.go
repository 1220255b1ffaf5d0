package stack

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// AddHost joins an empty host with one vote to a cluster. It has the size, the processor, the
// bridges and the storages of the host that it is like, and none of its devices or Ceph daemons.
type AddHost struct{ PVECluster, Name, Like string }

func (a AddHost) apply(d *draft) error {
	c, like, err := d.host(a.PVECluster, a.Like)
	if err != nil {
		return err
	}
	if c.Host(a.Name) != nil {
		return fmt.Errorf("%s has a host %q already", a.PVECluster, a.Name)
	}
	h := proxmox.Host{
		Name: a.Name, State: proxmox.Online, Stats: like.Stats, Maintenance: maybe.No, MaintenanceRequested: maybe.No,
		Version: like.Version, CPU: like.CPU, Bridges: slices.Clone(like.Bridges),
	}
	for i := range c.Guests {
		if g := &c.Guests[i]; g.Host == a.Like {
			releaseMemory(&h, g)
			if g.Config != nil {
				h.Bridges = append(h.Bridges, g.Config.Bridges...)
			}
		}
	}
	slices.Sort(h.Bridges)
	h.Bridges = slices.Compact(h.Bridges)
	if like.HAState != "" {
		h.HAState = proxmox.Online
	}
	c.Hosts = append(c.Hosts, h)
	if c.Standalone {
		c.Standalone = false
		c.Quorum = &proxmox.Quorum{Votes: map[string]int{a.Like: 1}}
	}
	a.addStorages(c)
	setVotes(c, func(votes map[string]int) { votes[a.Name] = 1 })
	if getsVote := c.GetsDeviceVote(a.Like); getsVote != maybe.Unknown && c.Quorum != nil && c.Quorum.Device != nil {
		c.Quorum.Device.GetsVote[a.Name] = getsVote == maybe.Yes
	}
	c.Sort()
	return nil
}

func (a AddHost) addStorages(c *proxmox.Cluster) {
	for _, s := range c.Storages {
		if s.Host != a.Like {
			continue
		}
		s.Host = a.Name
		if s.Shared != maybe.Yes {
			s.Used = maybe.Of(0)
		}
		c.Storages = append(c.Storages, s)
	}
	c.StorageConfigs = maps.Clone(c.StorageConfigs)
	for name, config := range c.StorageConfigs {
		if slices.Contains(config.Hosts, a.Like) {
			config.Hosts = slices.Sorted(slices.Values(append(slices.Clip(config.Hosts), a.Name)))
			c.StorageConfigs[name] = config
		}
	}
}

// RemoveHost takes a host out of its cluster, with its vote and its stopped guests. No guest may run on it.
type RemoveHost struct{ PVECluster, Name string }

func (r RemoveHost) apply(d *draft) error {
	c, _, err := d.host(r.PVECluster, r.Name)
	if err != nil {
		return err
	}
	for i := range c.Guests {
		if g := &c.Guests[i]; g.Host == r.Name && g.HoldsMemory() != maybe.No {
			return fmt.Errorf("guest %d still runs on %s", g.VMID, r.Name)
		}
	}
	c.Hosts = slices.DeleteFunc(c.Hosts, func(h proxmox.Host) bool { return h.Name == r.Name })
	c.Guests = slices.DeleteFunc(c.Guests, func(g proxmox.Guest) bool { return g.Host == r.Name })
	c.Replications = slices.DeleteFunc(c.Replications, func(job proxmox.Replication) bool { return job.Target == r.Name })
	setVotes(c, func(votes map[string]int) { delete(votes, r.Name) })
	c.Sort()
	return nil
}

// setVotes changes a copy of the cluster's votes, if they are known.
func setVotes(c *proxmox.Cluster, change func(votes map[string]int)) {
	if c.Quorum == nil {
		return
	}
	quorum := *c.Quorum
	votes := map[string]int{}
	maps.Copy(votes, quorum.Votes)
	change(votes)
	quorum.Votes = votes
	if quorum.Device != nil {
		device := *quorum.Device
		device.GetsVote = map[string]bool{}
		maps.Copy(device.GetsVote, quorum.Device.GetsVote)
		// The algorithm lms gives the device one vote less than there are hosts.
		if device.Votes > 1 {
			device.Votes = max(len(votes)-1, 1)
		}
		quorum.Device = &device
	}
	c.Quorum = &quorum
}

// AddHARule gives a cluster one more HA rule.
type AddHARule struct {
	PVECluster string
	Rule       proxmox.HARule
}

func (a AddHARule) apply(d *draft) error {
	c, err := d.cluster(a.PVECluster)
	if err != nil {
		return err
	}
	if c.HARules == nil {
		return fmt.Errorf("the HA rules of %s are not known", a.PVECluster)
	}
	if slices.ContainsFunc(c.HARules.Rules, func(r proxmox.HARule) bool { return r.ID == a.Rule.ID }) {
		return fmt.Errorf("%s has an HA rule %q already", a.PVECluster, a.Rule.ID)
	}
	rules := *c.HARules
	rules.Rules = append(slices.Clip(rules.Rules), a.Rule)
	c.HARules = &rules
	return nil
}
