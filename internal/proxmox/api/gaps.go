package api

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// skip reports a row or value that is left out of the request's result.
func (q request) skip(key, where string, err error) {
	*q.incomplete = true
	q.reader.tracker.Skip(q.part, key, where, err)
}

// reportIncomplete tells the tracker which parts, in the merge under way, show a value that lacks skipped input.
func (r *reader) reportIncomplete() {
	r.markParts(r.tracker.SetIncomplete, func(row *rowHealth) bool { return row.incomplete })
}

// noteFailures adds the object's failing lookups to what its host does not answer. A failure from before
// the object last changed is left out, since the lookup is about to be tried again.
func (o *object[O]) noteFailures(h *proxmox.Host) {
	if o == nil || o.host != h.Name || h.State != proxmox.Online {
		return
	}
	for i := range o.lookups {
		l := &o.lookups[i]
		if !l.wanted || l.state != failed || l.triedRevision != o.revision {
			continue
		}
		at, listed := slices.BinarySearchFunc(h.Unreadable, l.row.name, func(u proxmox.UnreadablePart, part string) int {
			return strings.Compare(u.Part, part)
		})
		if !listed {
			h.Unreadable = slices.Insert(h.Unreadable, at, proxmox.UnreadablePart{Part: l.row.name, Failure: l.failure})
		}
	}
}

// inTransit reports whether the guest's config may be missing from its host for a moment, as it is moved, made or removed.
func inTransit(g *proxmox.Guest) bool {
	return slices.Contains([]string{"migrate", "create", "clone", "destroyed"}, g.Lock)
}
