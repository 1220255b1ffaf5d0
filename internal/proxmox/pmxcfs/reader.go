// Package pmxcfs reads a Proxmox cluster from /etc/pve, or from a copy of it.
package pmxcfs

import (
	"context"
	"io/fs"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Where a Proxmox host keeps its files.
const (
	MountPoint = "/etc/pve"
	StateDir   = "/var/lib/pve-manager"
)

// Folder says where the files are.
type Folder struct {
	FS   fs.FS
	Path string // of FS, for messages
	// State is the StateDir of the host that FS is mounted on, or nil.
	State fs.FS
}

// Reader is a Proxmox source that reads files on each snapshot.
type Reader struct {
	*proxmox.Source
	folder  Folder
	options proxmox.Options
	tracker *health.Tracker
	vmlist  vmlist
	configs configCache
	stale   bool // the local host's statistics were too old at the last read
}

// New returns a Reader. It reads nothing yet.
func New(folder Folder, options proxmox.Options) *Reader {
	parts := slices.DeleteFunc([]string{
		proxmox.PartStatus, proxmox.PartStorage, proxmox.PartPools, proxmox.PartConfig,
		proxmox.PartHA, proxmox.PartBackup, proxmox.PartReplication, proxmox.PartQuorum,
	}, func(part string) bool { return !options.Wants(part) })
	r := &Reader{folder: folder, options: options, tracker: health.NewTracker(options.Logger, options.Now, proxmox.Specs(parts))}
	r.Source = proxmox.NewSource(r, r.tracker, options.Name, folder.Path)
	return r
}

// Run makes the first read.
func (r *Reader) Run(ctx context.Context) { r.Snapshot(ctx) }

// Progress says whether the first read has ended.
func (r *Reader) Progress() health.Progress { return health.Progress{Tried: r.Tried()} }

// Late implements proxmox.Reader.
func (r *Reader) Late() *health.Error {
	return health.Errorf(health.Timeout, fixDaemon, "a read of %s has not returned", r.folder.Path)
}

// Read implements proxmox.Reader. No context can cancel a read of a FUSE file,
// so it takes none; the Source stops waiting instead.
func (r *Reader) Read(context.Context, time.Duration) (*proxmox.Facts, error) {
	facts := &proxmox.Facts{}
	if err := r.readMembers(facts); err != nil {
		return nil, err
	}
	versions, err := r.readVMList(facts)
	if err != nil {
		return nil, err
	}
	dump, err := r.readRRD()
	if err != nil {
		return nil, err
	}
	now := r.options.Now()
	dump.fill(facts, func(sampled float64) bool {
		return !r.options.TooOld(now.Sub(time.Unix(int64(sampled), 0)))
	})

	r.noteStale(facts)

	for _, part := range []struct {
		name string
		read func(*proxmox.Facts) error
	}{
		{proxmox.PartStorage, r.readStorages},
		{proxmox.PartPools, r.readPools},
		{proxmox.PartConfig, func(facts *proxmox.Facts) error { return r.readConfigs(facts, versions) }},
		{proxmox.PartHA, r.readHA},
		{proxmox.PartBackup, r.readBackupJobs},
		{proxmox.PartReplication, r.readReplications},
		{proxmox.PartQuorum, r.readQuorum},
	} {
		if r.options.Wants(part.name) {
			r.tracker.Record(part.name, part.read(facts))
		}
	}
	return facts, nil
}

// noteStale explains why a saved copy shows no usage.
func (r *Reader) noteStale(facts *proxmox.Facts) {
	stale := slices.ContainsFunc(facts.Hosts, func(h proxmox.Host) bool {
		return h.Name == facts.Local && h.SampleTime.Known && h.Stats == proxmox.HostStats{}
	})
	if stale && !r.stale {
		r.options.Logger.Warn("The local host's statistics are too old to use", "limit", r.options.MaxSampleAge.String(),
			"fix", "for a saved copy, pass --proxmox.max-sample-age=0s; on a host, check: systemctl status pvestatd")
	}
	r.stale = stale
}
