package pmxcfs

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// readMembers reads .members, the cluster as the local host sees it.
func (r *reader) readMembers(facts *proxmox.Facts) error {
	const name = ".members"
	text, err := r.readGenerated(name)
	if err != nil {
		return err
	}
	if err := parseMembers(text, &facts.Cluster); err != nil {
		return r.malformed(name, err)
	}
	if !facts.Standalone {
		return nil
	}
	// A member says the same until it has reached corosync.
	config, err := r.readCorosync()
	if config != nil && len(config.quorum.Votes) > 0 {
		facts.AddPeers(config.clusterName, slices.Collect(maps.Keys(config.quorum.Votes)))
	}
	return err
}

func parseMembers(text string, c *proxmox.Cluster) error {
	var members struct {
		Local   string `json:"nodename"`
		Cluster *struct {
			Name    string       `json:"name"`
			Version loose.Number `json:"version"`
			Quorate loose.Number `json:"quorate"`
		} `json:"cluster"`
		Hosts map[string]struct {
			ID     loose.Number `json:"id"`
			Online loose.Number `json:"online"`
			IP     string       `json:"ip"`
		} `json:"nodelist"`
	}
	if err := json.Unmarshal([]byte(text), &members); err != nil {
		return err
	}
	if members.Local == "" {
		return errors.New("it has no nodename")
	}

	c.Local = members.Local
	if members.Cluster == nil {
		c.Name, c.Standalone, c.Quorate = members.Local, true, true
		c.Hosts = []proxmox.Host{{Name: members.Local, State: proxmox.Online}}
		return nil
	}
	c.Name, c.ConfigVersion, c.Quorate = members.Cluster.Name, members.Cluster.Version.Int(), members.Cluster.Quorate.True()
	for name, member := range members.Hosts {
		host := proxmox.Host{Name: name, State: proxmox.Offline, ID: member.ID.Int(), Address: member.IP}
		if member.Online.True() {
			host.State = proxmox.Online
		}
		c.Hosts = append(c.Hosts, host)
	}
	return nil
}
