package proxmox

import "github.com/pvestack/pvestack_exporter/internal/proxmox/loose"

// Replication is a storage replication job.
type Replication struct {
	ID, Kind       string
	VMID           int
	Source, Target string
	Enabled        bool
	Removing       bool // it is marked for removal
	ReplicationState
}

// ReplicationState is how a job last went, as the state file and the API both
// give it. Times are seconds since the epoch, and 0 is never.
type ReplicationState struct {
	LastSync loose.Number `json:"last_sync"`
	LastTry  loose.Number `json:"last_try"`
	NextSync loose.Number `json:"next_sync"`
	Failures loose.Number `json:"fail_count"`
	Duration loose.Number `json:"duration"`
}
