// Package stack holds the snapshot of the whole stack, which every view works on.
package stack

import (
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/kube"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Needs says what is to be read and worked out.
type Needs struct {
	Proxmox, Kubernetes []string // parts
	PBS                 []string // parts
	Placement           bool
	// Off has the parts that are not read since a collector is off, each with that collector's name.
	Off map[string]string
}

// Snapshot is the whole stack at one moment. It must not be changed.
type Snapshot struct {
	Time       time.Time
	Proxmox    []*proxmox.Snapshot
	Kubernetes []*kube.Snapshot
	PBS        []*pbs.Snapshot
	Backups    backup.Inventory     // empty unless the backup jobs were needed
	Placement  *placement.Placement // nil unless it was needed
	Off        map[string]string    // as in Needs
}

// Healthy reports whether every part of every source is up.
func (s *Snapshot) Healthy() bool {
	var parts health.Parts
	for _, p := range s.Proxmox {
		parts = append(parts, p.Parts...)
	}
	for _, k := range s.Kubernetes {
		parts = append(parts, k.Parts...)
	}
	for _, b := range s.PBS {
		parts = append(parts, b.Parts...)
	}
	return !slices.ContainsFunc(parts, func(p health.Part) bool { return !p.Up })
}

// HostName names a host as --host takes it: with its cluster, where there are several.
func (s *Snapshot) HostName(source *proxmox.Snapshot, host string) string {
	if len(s.Proxmox) > 1 {
		return source.Name + "/" + host
	}
	return host
}
