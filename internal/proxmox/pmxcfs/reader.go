// Package pmxcfs reads a Proxmox cluster from /etc/pve, or from a copy of it.
package pmxcfs

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/source"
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
	State       fs.FS
	Supplements []proxmox.Supplement
}

// reader reads the files on each snapshot.
type reader struct {
	folder  Folder
	parts   []part
	tracker *health.Tracker
	vmlist  vmlist
	configs configCache
	backups backupCache
	copies  [2][]byte // the buffers of readGenerated
	// incomplete has the parts that lack a skipped line, in the read under way.
	incomplete map[string]bool
}

// New returns a source that reads the folder. It reads nothing yet.
func New(folder Folder, options proxmox.Options) *source.Source {
	wanted := slices.DeleteFunc(supplemented(parts(), folder.Supplements, options.Now), func(p part) bool { return !options.Wants(p.Name) })
	r := &reader{folder: folder, parts: wanted, tracker: newTracker(options, wanted)}
	return source.New(r, r.tracker, options, folder.Path)
}

// Late implements source.Reader.
func (r *reader) Late() (*proxmox.Facts, error) {
	return nil, health.Errorf(health.Timeout, fixDaemon, "a read of %s has not returned", r.folder.Path)
}

// Read implements source.Reader. No context can cancel a read of a FUSE file;
// the Source stops waiting instead.
func (r *reader) Read(context.Context, time.Duration) (*proxmox.Facts, error) {
	facts := &proxmox.Facts{}
	r.incomplete = map[string]bool{}
	for _, read := range []func(*proxmox.Facts) error{r.readMembers, r.readVMList, r.readRRD} {
		if err := read(facts); err != nil {
			return nil, err
		}
	}
	for _, p := range r.parts {
		if err := p.read(r, facts); errors.Is(err, errUnsupported) {
			r.tracker.Absent(p.Name)
		} else {
			r.tracker.Record(p.Name, err)
		}
		r.tracker.SetIncomplete(p.Name, r.incomplete[p.Name])
	}
	r.tracker.SetIncomplete(proxmox.PartStatus, r.incomplete[proxmox.PartStatus])
	return facts, nil
}
