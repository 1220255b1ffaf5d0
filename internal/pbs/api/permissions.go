package api

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// permissions is /access/permissions: path, then privilege, then whether it propagates.
// It lists each path with an ACL on which the token has any privilege.
type permissions map[string]map[string]loose.Number

// has reports whether the token has the privilege on a path, and whether also on what lies below.
// The nearest path that is listed decides, since a deeper ACL replaces what it would inherit.
func (p permissions) has(at, privilege string) (there, below bool) {
	for nearest := at; ; nearest = path.Dir(nearest) {
		if privileges, listed := p[nearest]; listed || nearest == "/" {
			propagates, granted := privileges[privilege]
			return granted && (nearest == at || propagates.True()), propagates.True()
		}
	}
}

// missing returns the grants without which the server silently leaves something out of its lists.
func (p permissions) missing(t token) []pbs.Grant {
	var grants []pbs.Grant
	for _, need := range []struct{ path, privilege, role, hides string }{
		{"/datastore", pbs.DatastoreAudit, "DatastoreAudit", "datastores, their jobs and backups"},
		{"/remote", pbs.RemoteAudit, "RemoteAudit", "the sync jobs from and to other servers"},
		{"/tape", pbs.TapeAudit, "TapeAudit", "tape jobs"},
	} {
		paths := []string{need.path}
		for _, deeper := range slices.Sorted(maps.Keys(p)) {
			if strings.HasPrefix(deeper, need.path+"/") {
				paths = append(paths, deeper)
			}
		}
		for _, at := range paths {
			if _, below := p.has(at, need.privilege); !below {
				grants = append(grants, pbs.Grant{
					Token: t.id(), Path: at, Privilege: need.privilege, Hides: need.hides, Command: t.grant(at, need.role),
				})
			}
		}
	}
	return grants
}
