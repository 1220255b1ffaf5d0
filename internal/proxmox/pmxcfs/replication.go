package pmxcfs

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// replicationStates is pve-replication-state.json: by VMID, then by KIND/TARGET.
type replicationStates map[string]map[string]proxmox.ReplicationState

// readReplications reads the jobs of replication.cfg. Each host keeps the state
// of its own jobs outside /etc/pve, so only the local ones have one.
func (r *reader) readReplications(facts *proxmox.Facts) error {
	const name = "replication.cfg"
	sections, _, err := r.readSections(proxmox.PartReplication, name)
	facts.ReplicationsKnown = err == nil
	if err != nil || len(sections) == 0 {
		return err
	}
	states, err := r.readReplicationStates()
	for _, s := range sections {
		id, _, _ := strings.Cut(s.id, "-")
		vmid, ok := proxmox.ParseVMID(id)
		if !ok {
			r.skipper(proxmox.PartReplication, name)(s.line, s.id, fmt.Errorf("%.20q is not VMID-NUMBER", s.id))
			continue
		}
		g := facts.Guest(vmid)
		if g == nil {
			continue
		}
		job := proxmox.Replication{
			ID: s.id, Kind: s.kind, VMID: vmid, Source: g.Host, Target: s.settings["target"],
			Enabled: !proxmox.ParseBool(s.settings["disable"]), Removing: s.settings["remove_job"] != "",
		}
		if job.Source == facts.Local {
			job.ReplicationState = states[id][job.Kind+"/"+job.Target]
		}
		facts.Replications = append(facts.Replications, job)
	}
	return err
}

func (r *reader) readReplicationStates() (replicationStates, error) {
	const name = "pve-replication-state.json"
	if r.folder.State == nil {
		return replicationStates{}, nil
	}
	var states replicationStates
	data, err := textfile.ReadBytes(r.folder.State, name, maxFileSize)
	if err == nil && len(data) > 0 {
		err = json.Unmarshal(data, &states)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, health.Errorf(health.Unreachable, "let the user read that file, or pass --no-collector.replication",
			"cannot read %s/%s: %v", StateDir, name, textfile.Cause(err))
	}
	return states, nil
}
