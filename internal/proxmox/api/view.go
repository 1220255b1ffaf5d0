package api

import (
	"context"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// view is the cluster as one endpoint sees it.
type view struct {
	endpoint   endpoint
	facts      *proxmox.Facts
	privileges privileges
	incomplete bool // the facts lack a skipped row

	ha           *proxmox.HAFacts
	haFailure    error
	haIncomplete bool
	// corosyncDead says that the status, which Proxmox caches, wrongly claims quorum.
	corosyncDead bool
}

func (v *view) quorate() bool { return v.facts.Quorate && !v.corosyncDead }

// good reports whether no other endpoint could do better.
func (v *view) good() bool {
	return v.quorate() && (v.haFailure == nil || !silent(v.haFailure) && health.Status(v.haFailure) < statusProxyFailed)
}

// bestView returns the first view with quorum, or else the first, or nil.
func bestView(views []*view) *view {
	views = slices.DeleteFunc(slices.Clone(views), func(v *view) bool { return v == nil })
	if len(views) == 0 {
		return nil
	}
	return views[max(0, slices.IndexFunc(views, (*view).quorate))]
}

// readView makes a scrape's calls to one endpoint. It tells of the status when
// that has arrived, and of the view as soon as only HA is missing.
func (r *reader) readView(ctx context.Context, e endpoint, gotStatus func(quorate bool), gotResources func(*view)) (*view, error) {
	q := request{endpoint: e, reader: r, part: proxmox.PartStatus, incomplete: new(bool)}
	cluster, err := getStatus(ctx, q)
	if err != nil {
		return nil, err
	}
	if err := r.identify(ctx, q, cluster); err != nil {
		return nil, err
	}
	gotStatus(cluster.Quorate)

	facts, err := r.getResources(ctx, q, cluster)
	if err != nil {
		return nil, err
	}
	can, asked, err := r.checkPermissions(ctx, e, facts)
	if err != nil {
		return nil, err
	}
	v := &view{endpoint: e, facts: facts, privileges: can, incomplete: *q.incomplete}
	if !r.options.Wants(proxmox.PartHA) {
		return v, nil
	}
	early := *v
	early.haFailure = e.explain(e.target(managerStatusPath), context.DeadlineExceeded)
	gotResources(&early)
	v.haFailure = r.readHA(ctx, v, asked)
	return v, nil
}
