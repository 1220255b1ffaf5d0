package api

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

const maxBackupFiles = 100_000

// backupFiles are those that one host lists, by storage.
type backupFiles = map[string]*proxmox.BackupFiles

func backupFilesPart() *hostPart[backupFiles] {
	return &hostPart[backupFiles]{
		Name: proxmox.PartBackupFiles, Optional: true, Every: 30 * time.Minute, Lane: poll.Slow, Timeout: 2 * time.Minute,
		When:  func(c *proxmox.Cluster, h *proxmox.Host) bool { return len(storagesToList(c, h.Name)) > 0 },
		Fetch: getBackupFiles,
		Apply: func(h *proxmox.Host, files backupFiles) { h.Backups.Files = files },
	}
}

// storagesToList returns the active storages that keep backups as files. A shared one is listed by its first host only.
func storagesToList(c *proxmox.Cluster, host string) []string {
	var names, sharedBefore []string
	for i := range c.Storages {
		s := &c.Storages[i]
		switch {
		case s.Active != maybe.Yes || !proxmox.KeepsBackupFiles(s.Kind) || !slices.Contains(s.Content, "backup"):
		case s.Host < host && s.Shared == maybe.Yes:
			sharedBefore = append(sharedBefore, s.Name)
		case s.Host == host && !slices.Contains(sharedBefore, s.Name):
			names = append(names, s.Name)
		}
	}
	return names
}

// getBackupFiles fails only if no storage answers.
func getBackupFiles(ctx context.Context, q request, _ backupFiles) (backupFiles, error) {
	all := backupFiles{}
	var failure error
	for _, storage := range storagesToList(q.cluster, q.host.Name) {
		files, err := listBackupFiles(ctx, q, storage)
		if err != nil {
			q.reader.tracker.Miss(q.part, q.host.Name+" "+storage, health.Explain(err))
			failure = err
			continue
		}
		all[storage] = files
	}
	if len(all) == 0 {
		return nil, failure
	}
	return all, nil
}

// listBackupFiles asks for the preview of a pruning that keeps everything, which removes nothing.
// Unlike the list of a storage's content, it needs no privilege that can write.
func listBackupFiles(ctx context.Context, q request, storage string) (*proxmox.BackupFiles, error) {
	type row struct {
		VMID loose.Number `json:"vmid"`
		Kind loose.Text   `json:"type"`
		Time loose.Number `json:"ctime"`
	}
	files := &proxmox.BackupFiles{ReadAt: q.reader.options.Now(), Times: map[proxmox.GuestID][]int64{}}
	path := q.hostPath("/storage/" + url.PathEscape(storage) + "/prunebackups?prune-backups=keep-all%3D1")
	err := getRows(ctx, q, path, func(r *row) error {
		switch {
		case files.Count == maxBackupFiles:
			return tooMany(maxBackupFiles, "backups")
		case !r.Time.Known():
			return errors.New("a backup has no time")
		}
		files.Count++
		id := proxmox.GuestID{Kind: string(r.Kind), VMID: r.VMID.Int()}
		files.Times[id] = append(files.Times[id], int64(r.Time.Value()))
		return nil
	})
	files.Incomplete = *q.incomplete
	return files, err
}
