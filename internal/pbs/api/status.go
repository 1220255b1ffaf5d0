package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

const maxDatastores = 1000

// status is what every other lookup rests on.
type status struct {
	permissions permissions
	missing     []pbs.Grant
	datastores  []pbs.Datastore
}

// canList reports whether a namespace's datastore is in service, and the token sees all of the namespace.
// With a lesser privilege it would be shown only the backups that it owns.
func (s status) canList(n pbs.Namespace) bool {
	sees, _ := s.permissions.has(path.Join("/datastore", n.Datastore, n.Name), pbs.DatastoreAudit)
	return sees && slices.ContainsFunc(s.datastores, func(d pbs.Datastore) bool { return d.Name == n.Datastore && d.Active != maybe.No })
}

func statusRow() row[status] {
	return row[status]{Part: pbs.PartStatus, Every: time.Minute, Fetch: getStatus}
}

type datastoreRow struct {
	Store       loose.Text `json:"store"`
	Maintenance loose.Text `json:"maintenance"`
	Mount       loose.Text `json:"mount-status"`
	Backend     loose.Text `json:"backend-type"`
}

type usageRow struct {
	Store     loose.Text   `json:"store"`
	Total     loose.Number `json:"total"`
	Used      loose.Number `json:"used"`
	Available loose.Number `json:"avail"`
	Error     loose.Text   `json:"error"`
	Full      loose.Number `json:"estimated-full-date"`
}

func datastorePath(name, rest string) string {
	return "/admin/datastore/" + url.PathEscape(name) + rest
}

func getStatus(ctx context.Context, q *request, _ status) (status, error) {
	granted, err := rest.Object[permissions](ctx, q.Endpoint, "/access/permissions")
	if err != nil {
		return status{}, err
	}
	listed := map[loose.Text]datastoreRow{}
	err = getRows(ctx, q, "/admin/datastore", func(r *datastoreRow) error {
		switch {
		case len(listed) == maxDatastores:
			return rest.TooMany(maxDatastores, "datastores")
		case r.Store == "":
			return errors.New("a datastore has no name")
		}
		listed[r.Store] = *r
		return nil
	})
	if err != nil {
		return status{}, err
	}
	usage, err := getUsage(ctx, q, listed)
	if err != nil {
		return status{}, err
	}
	s := status{permissions: granted, missing: granted.missing(q.token)}
	for name, r := range listed {
		s.datastores = append(s.datastores, q.datastore(r, usage[name]))
	}
	slices.SortFunc(s.datastores, func(a, b pbs.Datastore) int { return cmp.Compare(a.Name, b.Name) })
	return s, nil
}

func getUsage(ctx context.Context, q *request, listed map[loose.Text]datastoreRow) (map[loose.Text]usageRow, error) {
	usage := map[loose.Text]usageRow{}
	err := getRows(ctx, q, "/status/datastore-usage", func(r *usageRow) error {
		if _, known := listed[r.Store]; known {
			usage[r.Store] = *r
		}
		return nil
	})
	if health.Status(err) != http.StatusBadRequest {
		return usage, err
	}
	// One file system that does not answer fails the whole list, so each datastore is asked alone.
	for name := range listed {
		r, err := rest.Object[usageRow](ctx, q.Endpoint, datastorePath(string(name), "/status"))
		switch status := health.Status(err); {
		case status == http.StatusBadRequest:
			r.Error = loose.Text(health.Explain(err).Cause)
		case err != nil && status != http.StatusForbidden:
			return nil, err
		}
		usage[name] = r
	}
	return usage, nil
}

func (q *request) datastore(r datastoreRow, usage usageRow) pbs.Datastore {
	d := pbs.Datastore{
		Name: string(r.Store), Maintenance: maintenanceMode(string(r.Maintenance)),
		Removable: r.Mount == "mounted" || r.Mount == "notmounted", InS3: r.Backend == "s3",
	}
	// Usage that the token may not see is left out, or is 0 or -1.
	sized := usage.Total.Value() > 0
	switch {
	case r.Mount == "notmounted":
		d.Active, d.Fault = maybe.No, "its disk is not mounted"
	case usage.Error != "":
		d.Active, d.Fault = maybe.No, q.shown(string(usage.Error))
	case d.Maintenance != "" && d.Maintenance != "read-only":
		d.Active, d.Fault = maybe.No, "it is in the maintenance mode "+d.Maintenance
	case sized:
		d.Active = maybe.Yes
	}
	// For S3 the numbers are those of the local cache.
	if d.Active == maybe.Yes && !d.InS3 {
		d.Total, d.Used, d.Available = usage.Total.Float, usage.Used.Float, usage.Available.Float
		d.FullAt = usage.Full.If(usage.Full.Value() > float64(q.now.Unix()))
	}
	return d
}

// maintenanceMode reads a value such as "offline,message=disk swap", whose mode may also have the key type.
func maintenanceMode(value string) string {
	for item := range strings.SplitSeq(value, ",") {
		mode := strings.TrimPrefix(item, "type=")
		if slices.Contains([]string{"read-only", "offline", "delete", "unmount", "s3-refresh"}, mode) {
			return mode
		}
	}
	if value != "" {
		return "unknown"
	}
	return ""
}

// shown makes a message of the server's fit to show.
func (q *request) shown(message string) string {
	return fmt.Sprintf("%.300s", words.Printable(secret.Remove(message, q.Secret)))
}
