package proxmox

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/calendar"
)

// BackupJob is a vzdump job.
type BackupJob struct {
	ID             string
	Enabled        bool
	Schedule       string // empty for a line of vzdump.cron that is read from the file
	Storage        string // empty for the host's default
	Host, Pool     string
	All            bool
	HasHook        bool     // it runs a hook script
	VMIDs, Exclude []string // sorted
}

// NewBackupJob reads a job from its settings, which the files and the API name alike.
func NewBackupJob(settings map[string]string) BackupJob {
	enabled, given := settings["enabled"] // the API writes false as ""
	return BackupJob{
		ID:      settings["id"],
		Enabled: !given || ParseBool(enabled),
		// Before PVE 7.1 a job has weekdays and a start time.
		Schedule: cmp.Or(settings["schedule"], strings.TrimSpace(settings["dow"]+" "+settings["starttime"])),
		Storage:  settings["storage"],
		Host:     settings["node"],
		Pool:     settings["pool"],
		All:      ParseBool(settings["all"]),
		HasHook:  settings["script"] != "",
		VMIDs:    ParseList(settings["vmid"]),
		Exclude:  ParseList(settings["exclude"]),
	}
}

// ParseVZDump reads a job from the arguments of vzdump, such as "100 101 --mode snapshot".
func ParseVZDump(args []string) BackupJob {
	settings := map[string]string{}
	var vmids []string
	option := "" // the one that waits for its value
	for _, word := range args {
		word = strings.Trim(word, `'"`)
		switch name, value, inline := strings.Cut(strings.TrimLeft(word, "-"), "="); {
		case strings.HasPrefix(word, "-") && inline:
			settings[name], option = value, ""
		case strings.HasPrefix(word, "-"):
			settings[name], option = "1", name
		case option != "":
			settings[option], option = word, ""
		case len(settings) == 0:
			vmids = append(vmids, word)
		}
	}
	if len(vmids) > 0 {
		settings["vmid"] = strings.Join(vmids, ",")
	}
	return NewBackupJob(settings)
}

// RunsOn reports whether the job is started on the host.
func (j *BackupJob) RunsOn(host string) bool { return j.Host == "" || j.Host == host }

// Selects reports whether the job takes the guest, if it is enabled.
func (j *BackupJob) Selects(g *Guest) bool {
	switch {
	case !j.RunsOn(g.Host):
		return false
	case j.Pool != "":
		return j.Pool == g.Pool
	case len(j.VMIDs) > 0:
		return listed(j.VMIDs, g.VMID)
	}
	return j.All && !listed(j.Exclude, g.VMID)
}

func listed(vmids []string, vmid int) bool {
	if len(vmids) == 0 {
		return false
	}
	_, found := slices.BinarySearch(vmids, strconv.Itoa(vmid))
	return found
}

// ScheduledJob is an enabled job.
type ScheduledJob struct {
	BackupJob
	Event *calendar.Event // nil if unknown; jobs of one schedule share it
}

// BackupJobs finds a guest's enabled jobs without a look at the others. It must not be changed.
type BackupJobs struct {
	byVMID map[int][]*ScheduledJob
	byPool map[string][]*ScheduledJob
	all    []*ScheduledJob
	// Several are those that can take more than one guest.
	Several []*ScheduledJob
	// poolHosts has the hosts that jobs for a pool run on, and "" for every host.
	poolHosts map[string]bool
}

// IndexBackupJobs tells skip of each schedule that it cannot read. Such a job
// still covers its guests, but is never due.
func IndexBackupJobs(jobs []BackupJob, skip func(job string, err error)) *BackupJobs {
	index := &BackupJobs{byVMID: map[int][]*ScheduledJob{}, byPool: map[string][]*ScheduledJob{}, poolHosts: map[string]bool{}}
	events := map[string]*calendar.Event{"": nil}
	for _, job := range jobs {
		if !job.Enabled {
			continue
		}
		if _, parsed := events[job.Schedule]; !parsed {
			event, err := calendar.Parse(job.Schedule)
			if err != nil {
				skip(job.ID, err)
			}
			events[job.Schedule] = event
		}
		index.add(&ScheduledJob{job, events[job.Schedule]})
	}
	return index
}

func (x *BackupJobs) add(job *ScheduledJob) {
	if job.Pool != "" || len(job.VMIDs) != 1 {
		x.Several = append(x.Several, job)
	}
	switch {
	case job.Pool != "":
		x.byPool[job.Pool], x.poolHosts[job.Host] = append(x.byPool[job.Pool], job), true
	case len(job.VMIDs) > 0:
		for _, text := range job.VMIDs {
			if vmid, ok := ParseVMID(text); ok {
				x.byVMID[vmid] = append(x.byVMID[vmid], job)
			}
		}
	default:
		x.all = append(x.all, job)
	}
}

// AppendSelecting appends the jobs that take the guest.
func (x *BackupJobs) AppendSelecting(jobs []*ScheduledJob, g *Guest, poolsKnown bool) []*ScheduledJob {
	for _, job := range x.byVMID[g.VMID] {
		if job.RunsOn(g.Host) {
			jobs = append(jobs, job)
		}
	}
	for _, job := range x.all {
		if job.Selects(g) {
			jobs = append(jobs, job)
		}
	}
	if poolsKnown {
		for _, job := range x.byPool[g.Pool] {
			if job.Selects(g) {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs
}

// HasPoolJob reports whether a job that selects its guests by pool runs on the host.
func (x *BackupJobs) HasPoolJob(host string) bool { return x.poolHosts[""] || x.poolHosts[host] }
