package collector

import (
	"github.com/pvestack/pvestack_exporter/internal/expo"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
)

func pbsCollector() collector {
	return collector{name: "pbs", help: "the datastores and jobs of Proxmox Backup Server", declare: pbsMetrics, pbs: pbs.Parts()}
}

func pbsMetrics(c *expo.Catalog) fill {
	server, datastore := c.Subject("pbs_server"), c.Subject("pbs_server", "datastore")
	job := c.Subject("pbs_server", "datastore", "type", "id")
	var (
		missing = server.Gauge("pbs_privilege_missing",
			"1 for each privilege that the token lacks on a path. The server then leaves things out of its lists, with no error.",
			"path", "privilege")

		active      = datastore.Gauge("pbs_datastore_active", "Whether the datastore can be read.")
		removable   = datastore.Gauge("pbs_datastore_removable", "Whether the datastore is on a disk that is meant to be unplugged.")
		maintenance = datastore.Gauge("pbs_datastore_maintenance",
			"1, with the datastore's maintenance mode, such as read-only or offline.", "mode")
		total     = datastore.Gauge("pbs_datastore_capacity_bytes", "Size of the datastore's file system. No series for a datastore in S3.")
		used      = datastore.Gauge("pbs_datastore_usage_bytes", "Space in use on that file system.")
		available = datastore.Gauge("pbs_datastore_available_bytes", "Space that backups can still take.")
		full      = datastore.Gauge("pbs_datastore_full_timestamp_seconds",
			"When the server expects the datastore to be full, if its usage grows.")

		worked = job.Gauge("pbs_job_last_run_success",
			"Whether the job's last run worked. The type is gc, verify, prune, sync or tape. No series for a job that never ran.")
		ended   = job.Gauge("pbs_job_last_run_timestamp_seconds", "When that run ended.")
		overdue = job.Gauge("pbs_job_overdue", "Whether the job's next run is over an hour late; or over a day, while it still runs.")
	)
	return func(w *expo.Writer, s input) {
		for _, source := range s.PBS {
			if source.Server == nil {
				continue
			}
			o := server.Of(w, source.Name)
			for _, grant := range source.Server.Missing {
				o.Set(missing, 1, grant.Path, grant.Privilege)
			}
			for _, d := range source.Server.Datastores {
				o := datastore.Of(w, source.Name, d.Name)
				o.Reading(active, d.Active.Float())
				o.Is(removable, d.Removable)
				o.Named(maintenance, d.Maintenance)
				o.Reading(total, d.Total)
				o.Reading(used, d.Used)
				o.Reading(available, d.Available)
				o.Reading(full, d.FullAt)
			}
			for i := range source.Server.Jobs {
				j := &source.Server.Jobs[i]
				o := job.Of(w, source.Name, j.Datastore, j.Type, j.ID)
				o.Reading(overdue, j.Overdue.Float())
				if j.Last != nil {
					o.Is(worked, !j.Failed())
					o.Set(ended, float64(j.Last.End))
				}
			}
		}
	}
}
