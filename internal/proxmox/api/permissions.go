package api

import (
	"context"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// permissions is /access/permissions: path, then privilege, then whether it
// propagates. Proxmox leaves out of its lists what the token may not see, with
// no error, so this is the only way to tell a token that sees nothing from an empty cluster.
type permissions map[string]map[string]loose.Number

// privileges says which of the lists can be trusted.
type privileges struct {
	guests, storages, pools bool
	// VM.Audit is on / but was told not to propagate, so it may reach no guest.
	stopsAtRoot bool
}

func (p privileges) seesGuests(some bool) bool { return p.guests && (some || !p.stopsAtRoot) }

func getPrivileges(ctx context.Context, e endpoint) (privileges, error) {
	p, err := getObject[permissions](ctx, e, "/access/permissions")
	_, onGuests := p["/vms"]["VM.Audit"]
	return privileges{
		stopsAtRoot: !onGuests && !p["/"]["VM.Audit"].True(),
		guests:      p.grants("/vms", "VM.Audit"),
		storages:    p.grants("/storage", "Datastore.Audit"),
		pools:       p.grants("/pool", "Pool.Audit"),
	}, err
}

func (p permissions) grants(path, privilege string) bool {
	_, there := p[path][privilege]
	_, atRoot := p["/"][privilege]
	return there || atRoot
}

// lacks returns an error unless the privilege is granted.
func (e endpoint) lacks(granted bool, privilege, things string) error {
	if granted {
		return nil
	}
	return health.Errorf(health.Permission, e.token.grant(), "token %s lacks %s on /, so Proxmox hides %s", e.token.id(), privilege, things)
}

// checkedPrivileges are a token's, with what the lists held when they were asked for.
type checkedPrivileges struct {
	privileges
	token                  token
	hadGuests, hadStorages bool
}

// checkPermissions fails if the token cannot see the guests. It asks for the token's
// permissions, at the cost of one call, only when the last answer is in doubt.
func (r *reader) checkPermissions(ctx context.Context, e endpoint, f *proxmox.Facts) (can privileges, asked bool, err error) {
	r.mu.Lock()
	last := r.privileges
	r.mu.Unlock()
	now := checkedPrivileges{last.privileges, e.token, len(f.Guests) > 0, len(f.Storages) > 0}
	asked = now != last || !last.seesGuests(now.hadGuests)
	if asked {
		now.privileges, err = getPrivileges(ctx, e)
		if err != nil {
			return privileges{}, asked, err
		}
		r.mu.Lock()
		r.privileges = now
		r.mu.Unlock()
	}
	return now.privileges, asked, e.lacks(now.seesGuests(now.hadGuests), "VM.Audit", "guests")
}

// recordPrivileges takes down the parts that Proxmox hides from the token.
func (r *reader) recordPrivileges(v *view, f *proxmox.Facts) {
	r.tracker.Record(proxmox.PartStorage, v.endpoint.lacks(v.privileges.storages || len(f.Storages) > 0, "Datastore.Audit", "storages"))
	inPool := slices.ContainsFunc(f.Guests, func(g proxmox.Guest) bool { return g.Pool != "" })
	f.PoolsKnown = r.tracker.Record(proxmox.PartPools, v.endpoint.lacks(v.privileges.pools || inPool, "Pool.Audit", "pools"))
}

// permissionsPart finds a permission that is taken from some guests only, which shows nowhere else.
func permissionsPart() *clusterPart[struct{}] {
	return &clusterPart[struct{}]{
		Name: proxmox.PartStatus, Every: time.Minute,
		Fetch: func(ctx context.Context, q request, none struct{}) (struct{}, error) {
			// After a failure there are none, so the next read asks, and says what is wrong.
			can, err := getPrivileges(ctx, q.endpoint)
			q.reader.mu.Lock()
			defer q.reader.mu.Unlock()
			q.reader.privileges.privileges = can
			return none, err
		},
	}
}
