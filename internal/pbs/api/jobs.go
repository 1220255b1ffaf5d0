package api

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

const (
	jobPeriod = 2 * time.Minute
	maxJobs   = 10_000
)

// jobList is the jobs of one type.
type jobList struct {
	jobs  []pbs.Job // by ID
	nodes []string  // the names that the server had in their last runs
}

// jobTable has a row for each type of job, by type.
func (s *Source) jobTable() []row[jobList] {
	jobs := func(jobType string, get func(context.Context, *request) ([]jobRow, error)) row[jobList] {
		fetch := func(ctx context.Context, q *request, last jobList) (jobList, error) {
			rows, err := get(ctx, q)
			return q.jobList(jobType, rows, last), err
		}
		return row[jobList]{Part: pbs.PartJobs, Every: jobPeriod, Fetch: fetch}
	}
	verify := jobs(pbs.Verify, jobsAt("/admin/verify"))
	verify.Stored = s.followVerifications
	return []row[jobList]{
		jobs(pbs.GC, getGarbageCollections),
		jobs(pbs.Prune, jobsAt("/admin/prune")),
		jobs(pbs.Sync, getSyncJobs),
		jobs(pbs.Tape, jobsAt("/tape/backup")),
		verify,
	}
}

type jobRow struct {
	ID        loose.Text   `json:"id"`
	Store     loose.Text   `json:"store"`
	Namespace loose.Text   `json:"ns"`
	MaxDepth  loose.Number `json:"max-depth"`
	Schedule  loose.Text   `json:"schedule"`
	Disabled  loose.Number `json:"disable"`

	Next     loose.Number `json:"next-run"`
	LastUPID loose.Text   `json:"last-run-upid"`
	GoodUPID loose.Text   `json:"upid"` // of a garbage collection
	State    loose.Text   `json:"last-run-state"`
	End      loose.Number `json:"last-run-endtime"`

	Direction   loose.Text `json:"sync-direction"`
	Remote      loose.Text `json:"remote"`
	RemoteStore loose.Text `json:"remote-store"`
}

func jobsAt(path string) func(context.Context, *request) ([]jobRow, error) {
	return func(ctx context.Context, q *request) ([]jobRow, error) {
		var rows []jobRow
		err := getRows(ctx, q, path, func(r *jobRow) error {
			switch {
			case len(rows) == maxJobs:
				return rest.TooMany(maxJobs, "jobs")
			case r.ID == "" || r.Store == "":
				return errors.New("a job has no ID or no datastore")
			}
			rows = append(rows, *r)
			return nil
		})
		if health.Status(err) == http.StatusNotFound {
			return nil, nil // this version has no such jobs
		}
		return rows, err
	}
}

// getSyncJobs asks for both directions, since the default leaves out the jobs that push.
func getSyncJobs(ctx context.Context, q *request) ([]jobRow, error) {
	rows, err := jobsAt("/admin/sync?sync-direction=all")(ctx, q)
	if health.Status(err) == http.StatusBadRequest && strings.Contains(health.Explain(err).Cause, "parameter verification") {
		return jobsAt("/admin/sync")(ctx, q) // before 3.3, every job pulls
	}
	return rows, err
}

// getGarbageCollections asks each datastore, since the server's own list silently drops one that fails.
func getGarbageCollections(ctx context.Context, q *request) ([]jobRow, error) {
	var rows []jobRow
	for _, d := range q.status.datastores {
		if !q.status.canList(pbs.Namespace{Datastore: d.Name}) {
			continue
		}
		r, err := rest.Object[jobRow](ctx, q.Endpoint, datastorePath(d.Name, "/gc"))
		if health.Status(err) == http.StatusBadRequest { // it has just gone offline
			q.tracker.Miss(q.part, d.Name, health.Explain(err))
			continue
		}
		if err != nil {
			return nil, err
		}
		r.ID, r.Store = loose.Text(d.Name), loose.Text(d.Name)
		rows = append(rows, r)
	}
	return rows, nil
}

func (q *request) jobList(jobType string, rows []jobRow, last jobList) jobList {
	slices.SortFunc(rows, func(a, b jobRow) int { return cmp.Compare(a.ID, b.ID) })
	rows = slices.CompactFunc(rows, func(a, b jobRow) bool { return a.ID == b.ID })
	var list jobList
	for i := range rows {
		r := &rows[i]
		if node, _ := parseUPID(string(cmp.Or(r.LastUPID, r.GoodUPID))); node != "" && !slices.Contains(list.nodes, node) {
			list.nodes = append(list.nodes, node)
		}
		if !r.Disabled.True() {
			job := q.job(jobType, r)
			job.Judge(last.find(job.ID), q.now)
			list.jobs = append(list.jobs, job)
		}
	}
	return list
}

func (l jobList) find(id string) *pbs.Job {
	i, found := slices.BinarySearchFunc(l.jobs, id, func(j pbs.Job, id string) int { return cmp.Compare(j.ID, id) })
	if !found {
		return nil
	}
	return &l.jobs[i]
}

func (q *request) job(jobType string, r *jobRow) pbs.Job {
	job := pbs.Job{
		Type: jobType, ID: string(r.ID), Namespace: pbs.Namespace{Datastore: string(r.Store), Name: string(r.Namespace)},
		MaxDepth: r.MaxDepth.Float, Schedule: string(r.Schedule), Due: r.Next.Float,
		// A garbage collection shows nothing of a run until one has worked.
		MayRun: r.State == "" && (r.LastUPID != "" || jobType == pbs.GC),
		Push:   r.Direction == "push", Remote: string(r.Remote), RemoteDatastore: string(r.RemoteStore),
	}
	if job.Schedule == "" {
		job.Due = maybe.Float{}
	}
	switch state := string(r.State); {
	case state == "":
	case proxmox.TaskSucceeded(state):
		job.Last = &pbs.Run{End: int64(r.End.Value())}
	case state == "unknown":
		job.Last = &pbs.Run{End: int64(r.End.Value()), Failure: "its task died"}
	default:
		job.Last = &pbs.Run{End: int64(r.End.Value()), Failure: q.shown(state)}
	}
	return job
}

// parseUPID returns the server and the datastore of a task, from UPID:node:pid:pstart:task:start:type:id:user:.
// The id begins with the datastore, and has its colons and hyphens escaped.
func parseUPID(upid string) (node, datastore string) {
	fields := strings.Split(upid, ":")
	if len(fields) < 9 || fields[0] != "UPID" {
		return "", ""
	}
	datastore, _, _ = strings.Cut(fields[7], `\x3a`)
	return fields[1], strings.ReplaceAll(datastore, `\x2d`, "-")
}

// nodes returns the names that the server is known to have had. The caller holds s.mu.
func (s *Source) nodes() []string {
	var nodes []string
	for _, l := range s.jobs {
		nodes = append(nodes, l.value.nodes...)
	}
	return nodes
}
