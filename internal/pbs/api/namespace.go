package api

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

const (
	groupsPeriod = 5 * time.Minute
	maxGroups    = 50_000
	// maxLag is how long a group that has changed is shown as it was, while it waits to be listed.
	maxLag = time.Hour

	// manifest is the file that a backup gets last.
	manifest = "index.json.blob"
)

// namespace is the lookups of one namespace. The source's mu guards it.
type namespace struct {
	pbs.Namespace
	source *Source
	list   *lookup[groupSummaries]
	groups map[pbs.GroupID]*group
}

type groupSummaries = map[pbs.GroupID]groupSummary

// groupSummary is what the list of groups shows of one. When it changes, so have the group's backups.
type groupSummary struct {
	owner    string
	count    int   // with an upload that is still running
	last     int64 // older versions can name an upload here, or an older backup during one
	finished bool  // that one has its manifest
}

type groupRow struct {
	Type  loose.Text   `json:"backup-type"`
	ID    loose.Text   `json:"backup-id"`
	Count loose.Number `json:"backup-count"`
	Last  loose.Number `json:"last-backup"`
	Files []string     `json:"files"`
	Owner loose.Text   `json:"owner"`
}

func (s *Source) newNamespace(name pbs.Namespace) *namespace {
	n := &namespace{Namespace: name, source: s, groups: map[pbs.GroupID]*group{}}
	n.list = newLookup(s, row[groupSummaries]{
		Part: pbs.PartBackups, Every: groupsPeriod, Lane: poll.Slow, Fetch: n.getGroups, Stored: n.followGroups,
	})
	return n
}

// path returns that of one of the namespace's lists.
func (n *namespace) path(list string, query url.Values) string {
	if n.Name != "" {
		query.Set("ns", n.Name)
	}
	if len(query) > 0 {
		list += "?" + query.Encode()
	}
	return datastorePath(n.Datastore, list)
}

func (n *namespace) getGroups(ctx context.Context, q *request, _ groupSummaries) (groupSummaries, error) {
	summaries := groupSummaries{}
	err := getRows(ctx, q, n.path("/groups", url.Values{}), func(r *groupRow) error {
		vmid, isVMID := proxmox.ParseVMID(string(r.ID))
		switch {
		case len(summaries) == maxGroups:
			return rest.TooMany(maxGroups, "backup groups")
		case r.Type == "" || r.ID == "" || !r.Count.Known():
			return errors.New("a backup group has no type, ID or count")
		case isVMID && (r.Type == pbs.VM || r.Type == pbs.Container):
			summaries[pbs.GroupID{Type: string(r.Type), VMID: vmid}] = groupSummary{
				owner: string(r.Owner), count: r.Count.Int(), last: int64(r.Last.Value()), finished: slices.Contains(r.Files, manifest),
			}
		}
		return nil
	})
	return summaries, err
}

// followGroups makes each group that is new or has changed due.
func (n *namespace) followGroups(previous groupSummaries) {
	for id := range n.groups {
		if n.list.value[id].count == 0 {
			delete(n.groups, id)
		}
	}
	for id, summary := range n.list.value {
		switch g := n.groups[id]; {
		case summary.count == 0:
		case g == nil:
			n.groups[id] = n.newGroup(id)
		case summary != previous[id]:
			g.revision++
		case g.readRevision == g.revision && !g.value.uploading:
			g.confirmedAt = n.list.readAt
		}
	}
}

// followVerifications makes the groups due that a verification job may have changed.
func (s *Source) followVerifications(previous jobList) {
	current := s.jobs[len(s.jobs)-1].value
	for i := range current.jobs {
		job := &current.jobs[i]
		if before := previous.find(job.ID); job.Last == nil || before != nil && before.Last != nil && *before.Last == *job.Last {
			continue
		}
		for name, n := range s.namespaces {
			if job.Covers(name) {
				n.verified(job.Failed())
			}
		}
	}
}

// verified takes the end of a verification. If that found no fault, a backup that had passed before still has.
func (n *namespace) verified(failed bool) {
	for _, g := range n.groups {
		if failed || !g.tried || slices.ContainsFunc(g.value.backups, func(b pbs.Backup) bool { return b.Verification != pbs.Passed }) {
			g.revision++
		}
	}
}

// wanted yields the namespace's lookups, and reports whether to go on.
func (n *namespace) wanted(yield func(*lookupState) bool) bool {
	if !yield(&n.list.lookupState) {
		return false
	}
	if !n.list.works() {
		return true
	}
	for _, g := range n.groups {
		if !yield(&g.lookupState) {
			return false
		}
	}
	return true
}

func (n *namespace) listing(now time.Time) *pbs.Listing {
	listing := &pbs.Listing{ReadAt: n.list.readAt, Groups: make(map[pbs.GroupID]pbs.Group, len(n.list.value)), Incomplete: n.list.incomplete}
	for id, summary := range n.list.value {
		shown := pbs.Group{Owner: summary.owner}
		switch g := n.groups[id]; {
		case g == nil: // it is empty
			shown.ReadAt = n.list.readAt
		case g.works() && !g.incomplete && now.Sub(g.confirmedAt) <= maxLag:
			shown.ReadAt, shown.Backups = g.confirmedAt, g.value.backups
		}
		listing.Groups[id] = shown
	}
	return listing
}
