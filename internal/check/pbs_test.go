package check_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestEachFaultOfStoredBackupsGivesOneFinding(t *testing.T) {
	now := time.Now().Unix()
	for name, describe := range map[string]func(*pvetest.Cluster, *pbstest.State) []string{
		"healthy": func(*pvetest.Cluster, *pbstest.State) []string { return nil },
		"gone": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Forget(101)
			return []string{"warning backup_missing VM 101 (cp1) on pve1 was backed up to pbs on "}
		},
		"damaged": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Newest(201).Verified = "failed"
			return []string{"warning backup_verification_failed CT 201 (dns) on pve2 has a damaged backup: its newest in pbs " +
				"failed its verification. That leaves 2 older backups there."}
		},
		"a guest that needs no backup": func(c *pvetest.Cluster, s *pbstest.State) []string {
			c.Guest(101).Tags = "no-backup"
			s.Forget(101)
			return nil
		},
		"the server runs beside its guests": func(c *pvetest.Cluster, _ *pbstest.State) []string {
			c.Guest(200).Tags, c.Guest(111).Tags = "127.0.0.1;no-backup", "no-backup"
			return []string{"warning backup_on_own_host VM 101 (cp1) on pve1 has backups only on that host, in pbs, so they would be lost with it."}
		},
		"a log is deleted": func(c *pvetest.Cluster, _ *pbstest.State) []string {
			c.Backups.Tasks[len(c.Backups.Tasks)-2].NoLog = true
			return []string{"warning backup_result_unknown It is not known whether the backups of VM 102 (cp2), "}
		},
		"a job has failed, and is late": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			*s.Job("prune") = pbstest.Job{Type: "prune", ID: "week", Datastore: "main", State: "no space", End: 1798761600, Next: now - 7200}
			return []string{"warning pbs_job_failed The prune job week of datastore main on pbs1 failed its last run: no space. Read"}
		},
		"a job is late": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Job("gc").Next = now - 7200
			return []string{"warning pbs_job_overdue The garbage collection of datastore main on pbs1 missed the run that was due on "}
		},
		"offline, and so its jobs fail": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Datastores[0].Maintenance, s.Job("verify").State = "offline", "unavailable"
			s.Datastores = append(s.Datastores, pbstest.Datastore{Name: "usb", Mount: "notmounted"})
			return []string{"warning pbs_datastore_offline Datastore main on pbs1 can neither take nor give backups: " +
				"datastore 'main' is unavailable"}
		},
		"filling up": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Datastores = append(s.Datastores,
				pbstest.Datastore{Name: "full", Total: 100, Used: 96},
				pbstest.Datastore{Name: "later", Total: 100, Used: 84, FullAt: now + 15*86400},
				pbstest.Datastore{Name: "soon", Total: 100, Used: 50, FullAt: now + 13*86400})
			return []string{
				"critical pbs_datastore_filling Datastore full on pbs1 is 96% full. Grow",
				"warning pbs_datastore_filling Datastore soon on pbs1 is 50% full. The server expects it to be full on ",
			}
		},
		"the token sees too little": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			delete(s.ACL, "/remote")
			return []string{"warning pbs_token_limited Token monitor@pbs!exporter lacks Remote.Audit on /remote, so backup server pbs1 hides " +
				"the sync jobs from and to other servers there, with no error. On the backup server, run: " +
				"proxmox-backup-manager acl update /remote RemoteAudit --auth-id 'monitor@pbs' && " +
				"proxmox-backup-manager acl update /remote RemoteAudit --auth-id 'monitor@pbs!exporter'"}
		},
		"the server is down": func(_ *pvetest.Cluster, s *pbstest.State) []string {
			s.Fault = func(w http.ResponseWriter, _ *http.Request) bool {
				w.WriteHeader(http.StatusServiceUnavailable)
				return true
			}
			return []string{"warning source_down Backup server pbs1 is down: GET https://"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, server := pvetest.Small(), pbstest.NewServer(t, pbstest.Healthy())
			server.Attach(c, "lab")
			var want []string
			server.Update(func(s *pbstest.State) { want = describe(c, s) })
			sources := stacktest.API(pvetest.NewServer(t, c), "pve1")
			sources.PBS = []config.PBS{server.Config()}
			wantProxmoxFindings(t, stacktest.Start(t, sources), want...)
		})
	}
}

func TestTwoClustersInOneNamespaceNeedNoBackupServerSource(t *testing.T) {
	t.Parallel()
	server, sources := pbstest.NewServer(t, pbstest.Healthy()), &config.Config{}
	for _, name := range []string{"lab", "prod"} {
		c := pvetest.Small()
		server.Attach(c, "")
		sources.Proxmox = append(sources.Proxmox, config.Proxmox{Name: name, Dir: name, FS: c.Files()})
	}
	wantProxmoxFindings(t, stacktest.Start(t, sources),
		"warning backup_namespace_shared Storage pbs of lab writes to the root namespace of datastore main, and so does prod.",
		"warning backup_namespace_shared Storage pbs of prod writes to the root namespace of datastore main, and so does lab.")
}

func TestFailedBackupsNameTheirStorageFromTheOldestGap(t *testing.T) {
	t.Parallel()
	c := pvetest.Small()
	c.Storages[0].Content = "backup"
	c.BackupJobs = []pvetest.BackupJob{{All: true, Storage: "nas"}, {All: true, Storage: "local"}}
	c.Nightly(3, 3)
	c.Nightly(2, 1, 201)
	c.Nightly(0, 0, 101, 201)
	for _, task := range c.Backups.Tasks {
		task.Start, task.Storage, task.Failed = task.Start+1, "local", nil
		c.Backups.Tasks = append(c.Backups.Tasks, task)
	}
	server := pvetest.NewServer(t, c)
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			refused := strings.HasSuffix(r.URL.Path, "/prunebackups") || strings.HasSuffix(r.URL.Path, "/pve3/subscription")
			if strings.HasSuffix(r.URL.Path, "/prunebackups") {
				pvetest.Refuse(w, http.StatusNotImplemented, "not implemented")
			} else if refused {
				pvetest.Refuse(w, http.StatusInternalServerError, "refused")
			}
			return refused
		}
	})
	wantProxmoxFindings(t, stacktest.Start(t, stacktest.API(server, "pve1")),
		"warning host_unreadable Host pve3 is online, but does not answer the calls for subscription: GET https://",
		"warning backup_failed CT 201 (dns) on pve2 failed its last backup to nas: ",
		"warning backup_failed VM 101 (cp1) on pve1 failed its last backup to nas: ")
}
