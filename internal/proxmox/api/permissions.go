package api

import (
	"context"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// permissions is /access/permissions: path, then privilege, then whether it
// propagates. Proxmox leaves out of its lists what the token may not see, with
// no error, so this is the only way to tell a blind token from an empty cluster.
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
