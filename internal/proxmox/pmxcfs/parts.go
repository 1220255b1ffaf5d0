package pmxcfs

import (
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// part is read after the status, on each snapshot.
type part struct {
	health.Spec
	read func(*reader, *proxmox.Facts) error
}

// parts lists what the files can give, in the order of reading.
func parts() []part {
	return append([]part{
		{health.Spec{Name: proxmox.PartStorage}, (*reader).readStorages},
		{health.Spec{Name: proxmox.PartPools}, (*reader).readPools},
		{health.Spec{Name: proxmox.PartConfig}, (*reader).readConfigs},
		{health.Spec{Name: proxmox.PartHA}, (*reader).readHA},
		{health.Spec{Name: proxmox.PartBackup}, (*reader).readBackupJobs},
		{health.Spec{Name: proxmox.PartReplication}, (*reader).readReplications},
		{health.Spec{Name: proxmox.PartQuorum}, (*reader).readQuorum},
		{health.Spec{Name: proxmox.PartHARules, Optional: true}, (*reader).readHARules},
		{health.Spec{Name: proxmox.PartMappings, Optional: true}, (*reader).readMappings},
	}, systemParts()...)
}

// newTracker tracks the wanted parts. One that has no row is skipped, as unsupported.
func newTracker(options proxmox.Options, rows []part) *health.Tracker {
	// These have had no series with the files since the first release.
	unlisted := []string{
		proxmox.PartSnapshots, proxmox.PartMetrics, proxmox.PartHostPressure,
		proxmox.PartGuestPressure, proxmox.PartSubscription, proxmox.PartVersion,
		proxmox.PartStorageConfig, // the part storage has it
	}
	specs := []health.Spec{{Name: proxmox.PartStatus}}
	for _, row := range rows {
		specs = append(specs, row.Spec)
	}
	var unsupported []string
	for _, name := range options.Parts {
		if !slices.Contains(unlisted, name) && !slices.ContainsFunc(specs, func(s health.Spec) bool { return s.Name == name }) {
			specs = append(specs, health.Spec{Name: name, Optional: true})
			unsupported = append(unsupported, name)
		}
	}
	tracker := health.NewTracker(options.Logger, options.Now, specs)
	for _, name := range unsupported {
		tracker.Absent(name)
	}
	return tracker
}
