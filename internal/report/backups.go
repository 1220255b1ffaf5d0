package report

import (
	"cmp"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/backup"
	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

// Backups answers which guests could not be restored today. In JSON, what is unknown is null.
type Backups struct {
	Time    time.Time      `json:"time"`
	Guests  []GuestBackups `json:"guests"` // from the worst
	Servers []BackupServer `json:"servers"`
	Sources []Source       `json:"sources"`
}

// GuestBackups is one guest's state, and what each of its storages holds.
type GuestBackups struct {
	Subject
	Name       string           `json:"name"`
	Label      string           `json:"-"`
	State      backup.State     `json:"state"`
	Newest     *time.Time       `json:"newest"` // the backup that a restore would use
	HasJob     maybe.Bool       `json:"scheduled"`
	OnlyConfig bool             `json:"only_config"` // its backups leave out every disk
	Storages   []StorageBackups `json:"storages"`
}

// StorageBackups is one guest's backups in one storage.
type StorageBackups struct {
	Storage   string `json:"storage"`
	HasJob    bool   `json:"scheduled"`
	OnOwnHost bool   `json:"on_own_host"`

	// From the tasks:
	LastRunSuccess maybe.Bool `json:"last_run_success"`
	Failure        string     `json:"failure,omitempty"`
	LastSuccess    *time.Time `json:"last_success"`
	Overdue        maybe.Bool `json:"overdue"`
	Withheld       bool       `json:"history_incomplete"`

	// From the storage:
	Stored               maybe.Float `json:"stored"`
	Unlisted             string      `json:"unlisted,omitempty"` // why Stored is unknown
	Newest               *time.Time  `json:"newest"`
	Missing              maybe.Bool  `json:"missing"`
	Verified             *time.Time  `json:"verified"`
	VerificationFailures maybe.Float `json:"verification_failures"`
	NewestFailed         bool        `json:"newest_verification_failed"`
}

// BackupServer is a backup server that is up.
type BackupServer struct {
	Name       string      `json:"pbs_server"`
	Datastores []Datastore `json:"datastores"`
	Jobs       []ServerJob `json:"jobs"`
}

// Datastore is a datastore of a backup server.
type Datastore struct {
	Name      string      `json:"datastore"`
	Active    maybe.Bool  `json:"active"`
	Fault     string      `json:"fault,omitempty"`
	Capacity  maybe.Float `json:"capacity_bytes"`
	UsedRatio maybe.Float `json:"usage_ratio"`
}

// ServerJob is a job of a backup server.
type ServerJob struct {
	Datastore string     `json:"datastore"`
	Type      string     `json:"type"`
	ID        string     `json:"id"`
	LastRun   *time.Time `json:"last_run"`
	Failure   string     `json:"failure,omitempty"`
	Due       *time.Time `json:"due"`
	Overdue   maybe.Bool `json:"overdue"`
}

// BackupsOf lists every guest, however many there are.
func BackupsOf(snapshot *stack.Snapshot, enabled Enabled) *Backups {
	b := &Backups{Time: snapshot.Time.UTC(), Guests: []GuestBackups{}, Servers: []BackupServer{}}
	named := enabled("guest")
	for _, g := range snapshot.Backups.WorstFirst() {
		guest := GuestBackups{
			Subject: Subject{PVECluster: g.Source.Name, PVEHost: g.Host, VMID: g.VMID}, Label: check.GuestLabel("", g.VMID),
			State: g.State(), Newest: unixMoment(g.Newest()), HasJob: g.BackedUp, OnlyConfig: g.LeavesOutEveryDisk(),
			Storages: []StorageBackups{},
		}
		if named {
			guest.Name, guest.Label = g.Name, check.GuestLabel(g.Kind, g.VMID)
		}
		for i := range g.Places {
			guest.Storages = append(guest.Storages, storageBackups(&g.Places[i]))
		}
		b.Guests = append(b.Guests, guest)
	}
	for _, source := range snapshot.PBS {
		if source.Server != nil {
			b.Servers = append(b.Servers, backupServer(source))
		}
	}
	b.Sources = SourcesOf(&stack.Snapshot{Proxmox: snapshot.Proxmox, PBS: snapshot.PBS})
	return b
}

func unixMoment(seconds maybe.Float) *time.Time {
	if !seconds.Known() {
		return nil
	}
	return moment(time.Unix(int64(seconds.Value()), 0))
}

func storageBackups(p *backup.Place) StorageBackups {
	s := StorageBackups{
		Storage: p.Storage, HasJob: p.Tasks != nil, OnOwnHost: p.OnOwnHost,
		Stored: maybe.Of(float64(p.Count)).If(p.Known()), Unlisted: whyUnlisted(p), Newest: unixMoment(p.Newest), Missing: p.Missing,
		Verified: unixMoment(p.Verified), VerificationFailures: maybe.Of(float64(p.Failures)).If(p.Verifies), NewestFailed: p.NewestFailed,
	}
	tasks := p.Tasks
	if tasks == nil {
		return s
	}
	s.Overdue, s.Withheld = tasks.Overdue, tasks.Withheld
	if tasks.Last != nil {
		s.LastRunSuccess, s.Failure = maybe.Is(!tasks.Last.Failed()), tasks.Last.Failure
	}
	if tasks.LastGood != nil {
		s.LastSuccess = moment(time.Unix(tasks.LastGood.Start, 0))
	}
	return s
}

func whyUnlisted(p *backup.Place) string {
	return map[backup.Unlisted]string{
		backup.NotListable:     "the job names no storage, or its storage cannot be listed",
		backup.FilesNotListed:  "no host has listed it; that takes the API and --collector.backup_files",
		backup.NoServer:        "its backup server is no source; add it with --pbs.url",
		backup.ServerDown:      "its backup server cannot be read",
		backup.DatastoreAway:   "its datastore is offline, does not exist, or is hidden from the token",
		backup.ServerNotListed: "its backup server has not listed it",
		backup.OtherWriter:     "the backups with this VMID may be those of another cluster",
	}[p.Unlisted]
}

func backupServer(source *pbs.Snapshot) BackupServer {
	server := BackupServer{Name: source.Name, Datastores: []Datastore{}, Jobs: []ServerJob{}}
	for _, d := range source.Server.Datastores {
		server.Datastores = append(server.Datastores, Datastore{
			Name: d.Name, Active: d.Active, Fault: d.Fault, Capacity: d.Total, UsedRatio: d.UsedRatio(),
		})
	}
	for i := range source.Server.Jobs {
		j := &source.Server.Jobs[i]
		job := ServerJob{Datastore: j.Datastore, Type: j.Type, ID: j.ID, Due: unixMoment(j.Due), Overdue: j.Overdue}
		if j.Last != nil {
			job.LastRun, job.Failure = moment(time.Unix(j.Last.End, 0)), j.Last.Failure
		}
		server.Jobs = append(server.Jobs, job)
	}
	return server
}

// Title names the storage for people.
func (s StorageBackups) Title() string { return cmp.Or(s.Storage, "the host's default storage") }

// Late reports whether the job is known to be overdue.
func (j ServerJob) Late() bool { return j.Overdue == maybe.Yes }
