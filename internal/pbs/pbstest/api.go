package pbstest

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// refusal is an error reply, whose body is plain text.
type refusal struct {
	code int
	text string
}

func (s *State) answer(path string, query url.Values) (any, *refusal) {
	if rest, ok := strings.CutPrefix(path, "/admin/datastore/"); ok {
		name, list, _ := strings.Cut(rest, "/")
		return s.answerDatastore(name, list, query)
	}
	switch path {
	case "/access/permissions":
		return s.permissions(), nil
	case "/admin/datastore":
		return s.datastores(), nil
	case "/status/datastore-usage":
		return s.usage()
	case "/admin/verify", "/admin/prune":
		return s.jobs(strings.TrimPrefix(path, "/admin/"), false), nil
	case "/admin/sync":
		if s.Old && query.Has("sync-direction") {
			const text = "parameter verification failed - 'sync-direction': schema does not allow additional properties"
			return nil, &refusal{http.StatusBadRequest, text}
		}
		return s.jobs("sync", query.Get("sync-direction") == "all"), nil
	case "/tape/backup":
		return s.jobs("tape", false), nil
	}
	return nil, &refusal{http.StatusNotFound, "Path '" + path + "' not found."}
}

func (s *State) permissions() object {
	paths := object{}
	for path, privileges := range s.ACL {
		granted := object{}
		for _, privilege := range privileges {
			granted[privilege] = true
		}
		if len(granted) > 0 {
			paths[path] = granted
		}
	}
	return paths
}

// sees reports whether the token has a privilege on the datastore or on one of its namespaces.
func (s *State) sees(d Datastore) bool {
	for path := range s.ACL {
		if strings.HasPrefix(path+"/", "/datastore/"+d.Name+"/") && len(s.ACL[path]) > 0 {
			return true
		}
	}
	return s.can("/datastore/"+d.Name, "Datastore.Audit")
}

func (d Datastore) row() object {
	row := object{"store": d.Name, "mount-status": cmp.Or(d.Mount, "nonremovable"), "backend-type": "filesystem"}
	if d.S3 {
		row["backend-type"] = "s3"
	}
	return row
}

func (d Datastore) unavailable() string {
	if strings.HasPrefix(d.Maintenance, "offline") {
		return "datastore '" + d.Name + "' is unavailable: offline maintenance mode"
	}
	return ""
}

func (s *State) datastores() []object {
	rows := []object{}
	for _, d := range s.Datastores {
		row := d.row()
		if d.Maintenance != "" {
			row["maintenance"] = d.Maintenance
		}
		if s.sees(d) {
			rows = append(rows, row)
		}
	}
	return rows
}

const statfsFailed = "EIO: I/O error"

func (s *State) usage() (any, *refusal) {
	rows := []object{}
	for _, d := range s.Datastores {
		row := d.row()
		switch {
		case !s.sees(d):
			continue
		case d.Mount == "notmounted" || !s.can("/datastore/"+d.Name, "Datastore.Audit"):
		case d.unavailable() != "":
			row["error"] = d.unavailable()
		case d.Broken:
			return nil, &refusal{http.StatusBadRequest, statfsFailed}
		default:
			row["total"], row["used"], row["avail"], row["estimated-full-date"] = d.Total, d.Used, d.Total-d.Used, d.FullAt
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (s *State) jobs(jobType string, withPush bool) []object {
	rows := []object{}
	for _, j := range s.Jobs {
		hidden := !s.can("/datastore/"+j.Datastore+"/"+j.Namespace, "Datastore.Audit") ||
			j.Type == "sync" && !s.can("/remote", "Remote.Audit") || j.Type == "tape" && !s.can("/tape/job", "Tape.Audit")
		if j.Type == jobType && !hidden && (withPush || !j.Push) {
			rows = append(rows, j.row())
		}
	}
	return rows
}

func (j Job) row() object {
	row := object{"store": j.Datastore}
	set := func(key string, value any, given bool) {
		if given {
			row[key] = value
		}
	}
	ended := j.State != "" && !j.Running
	set("id", j.ID, j.Type != "gc")
	set("ns", j.Namespace, j.Namespace != "")
	set("disable", true, j.Disabled)
	set("schedule", "daily", j.Next != 0)
	set("next-run", j.Next, j.Next != 0)
	set("last-run-upid", upid(Node, j.Type+"job", j.Datastore+":"+j.ID, j.End-60), j.Type != "gc" && (ended || j.Running))
	set("upid", upid(Node, "garbage_collection", j.Datastore, j.End-60), j.Type == "gc" && j.State != "")
	set("last-run-state", j.State, ended)
	set("last-run-endtime", j.End, ended)
	set("remote", "offsite", j.Type == "sync")
	set("remote-store", cmp.Or(j.RemoteDatastore, "vault"), j.Type == "sync")
	set("sync-direction", "push", j.Push)
	return row
}

func (s *State) answerDatastore(name, list string, query url.Values) (any, *refusal) {
	i := slices.IndexFunc(s.Datastores, func(d Datastore) bool { return d.Name == name })
	if i < 0 {
		return nil, &refusal{http.StatusBadRequest, "no such datastore '" + name + "'"}
	}
	switch d := s.Datastores[i]; {
	case !s.can("/datastore/"+name+"/"+query.Get("ns"), "Datastore.Audit"):
		return nil, &refusal{http.StatusForbidden, "permission check failed"}
	case d.unavailable() != "" || d.Broken || d.Mount == "notmounted":
		return nil, &refusal{http.StatusBadRequest, cmp.Or(d.unavailable(), statfsFailed)}
	case list == "status":
		return object{"total": d.Total, "used": d.Used, "avail": d.Total - d.Used}, nil
	case list == "gc":
		if i := slices.IndexFunc(s.Jobs, func(j Job) bool { return j.Type == "gc" && j.Datastore == name }); i >= 0 {
			return s.Jobs[i].row(), nil
		}
		return object{"store": name, "upid": nil}, nil
	case list == "groups":
		return s.groups(name, query.Get("ns")), nil
	case list == "snapshots":
		return s.snapshots(name, query), nil
	}
	return nil, &refusal{http.StatusNotFound, "Path not found."}
}

func (b *Backup) kind() string { return cmp.Or(b.Type, "vm") }

func (b *Backup) files() []string {
	if b.Uploading {
		return []string{"drive-scsi0.img.fidx"}
	}
	return []string{"drive-scsi0.img.fidx", "index.json.blob"}
}

func (s *State) groups(datastore, namespace string) []object {
	type id struct {
		kind string
		vmid int
	}
	counts, last := map[id]int{}, map[id]*Backup{}
	for i := range s.Backups {
		b := &s.Backups[i]
		if b.Datastore != datastore || b.Namespace != namespace {
			continue
		}
		group := id{b.kind(), b.VMID}
		counts[group]++
		if before := last[group]; before == nil || b.Time > before.Time && (s.Old || !b.Uploading) {
			last[group] = b
		}
	}
	rows := []object{}
	for group, b := range last {
		files := b.files()
		if s.Old {
			files = []string{"index.json.blob"} // whichever backup it names
		}
		rows = append(rows, object{
			"backup-type": group.kind, "backup-id": strconv.Itoa(group.vmid), "backup-count": counts[group],
			"last-backup": b.Time, "files": files, "owner": cmp.Or(b.Owner, Writer),
		})
	}
	return rows
}

// snapshots are in no order, as in their directory.
func (s *State) snapshots(datastore string, query url.Values) []object {
	rows := []object{}
	vmid, _ := strconv.Atoi(query.Get("backup-id")) // 0 selects nothing
	namespace, kind := query.Get("ns"), query.Get("backup-type")
	for i := range slices.Backward(s.Backups) {
		if b := &s.Backups[i]; b.VMID == vmid && b.Datastore == datastore && b.Namespace == namespace && b.kind() == kind {
			rows = append(rows, b.row())
		}
	}
	return rows
}

func (b *Backup) row() object {
	var files []object
	for _, name := range b.files() {
		files = append(files, object{"filename": name})
	}
	row := object{"backup-type": b.kind(), "backup-id": strconv.Itoa(b.VMID), "backup-time": b.Time, "files": files, "protected": false}
	if b.Uploading || b.BadManifest {
		return row
	}
	row["size"] = 8 << 30
	if b.Verified != "" {
		node, datastore, _ := strings.Cut(cmp.Or(b.VerifiedOn, Node+"/"+b.Datastore), "/")
		row["verification"] = object{"state": b.Verified, "upid": upid(node, "verificationjob", datastore+":verify-main", b.Time+3600)}
	}
	return row
}
