package api

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

const (
	maxBackupsInGroup = 50_000

	// A verification that is started by hand, or on each new backup, shows in no list but the group's own.
	// So each group is listed again after rotationPeriod, and after recheckPeriod where such a one is likely.
	rotationPeriod = 24 * time.Hour
	recheckPeriod  = time.Hour
	// An upload that is older than this was left by a crash.
	maxUploadTime = 24 * time.Hour
)

// group is the lookup of one guest's backups.
type group struct {
	*lookup[groupContent]
	confirmedAt time.Time // when the value was last known to be right
}

type groupContent struct {
	backups   []pbs.Backup // from the oldest
	uploading bool
}

func (c groupContent) newest() pbs.Backup {
	if len(c.backups) == 0 {
		return pbs.Backup{}
	}
	return c.backups[len(c.backups)-1]
}

func (n *namespace) newGroup(id pbs.GroupID) *group {
	g := &group{}
	g.lookup = newLookup(n.source, row[groupContent]{
		Part: pbs.PartBackups, Every: rotationPeriod, Lane: poll.Slow, Rank: 1,
		Fetch: func(ctx context.Context, q *request, _ groupContent) (groupContent, error) {
			return n.getBackups(ctx, q, id)
		},
		Stored: func(previous groupContent) {
			g.confirmedAt = g.readAt
			g.every = g.value.period(previous, g.readAt)
		},
	})
	return g
}

// period returns when to list the group again, if nothing else says that it has changed.
func (c groupContent) period(previous groupContent, now time.Time) time.Duration {
	newest := c.newest()
	isNew := newest.Time != previous.newest().Time && now.Sub(time.Unix(newest.Time, 0)) < rotationPeriod
	switch {
	case c.uploading: // older versions do not show its end in the list of groups
		return groupsPeriod
	case newest.Verification == pbs.Failed, newest.Verification == pbs.Unverified && isNew:
		return recheckPeriod
	}
	return rotationPeriod
}

type snapshotRow struct {
	Time         loose.Number `json:"backup-time"`
	Size         loose.Number `json:"size"`
	Files        []fileRow    `json:"files"`
	Verification struct {
		State loose.Text `json:"state"`
		UPID  loose.Text `json:"upid"`
	} `json:"verification"`
}

type fileRow struct {
	Name loose.Text `json:"filename"`
}

func (n *namespace) getBackups(ctx context.Context, q *request, id pbs.GroupID) (groupContent, error) {
	n.source.mu.Lock()
	nodes := n.source.nodes()
	n.source.mu.Unlock()

	var content groupContent
	path := n.path("/snapshots", url.Values{"backup-type": {id.Type}, "backup-id": {strconv.Itoa(id.VMID)}})
	err := getRows(ctx, q, path, func(r *snapshotRow) error {
		start := int64(r.Time.Value())
		switch {
		case len(content.backups) == maxBackupsInGroup:
			return rest.TooMany(maxBackupsInGroup, "backups of one guest")
		case !r.Time.Known():
			return errors.New("a backup has no time")
		case slices.Contains(r.Files, fileRow{manifest}):
			content.backups = append(content.backups, pbs.Backup{Time: start, Verification: r.verification(nodes, n.Datastore)})
		case q.now.Sub(time.Unix(start, 0)) < maxUploadTime:
			content.uploading = true
		}
		return nil
	})
	slices.SortFunc(content.backups, func(a, b pbs.Backup) int { return cmp.Compare(a.Time, b.Time) })
	content.backups = slices.Clone(content.backups) // without the room that append has left
	return content, err
}

// verification reads that of a finished backup. A sync copies the result along with the backup, and it says
// nothing of the copy, so only one whose task ran on this datastore counts. nodes is empty if no job has ever run.
func (r *snapshotRow) verification(nodes []string, datastore string) pbs.Verification {
	if !r.Size.Known() {
		return pbs.Failed // the server could not read the manifest
	}
	node, verifiedOn := parseUPID(string(r.Verification.UPID))
	switch {
	case verifiedOn != datastore || len(nodes) > 0 && !slices.Contains(nodes, node):
		return pbs.Unverified
	case r.Verification.State == "ok":
		return pbs.Passed
	}
	return pbs.Failed
}
