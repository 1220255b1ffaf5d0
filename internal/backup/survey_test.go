package backup_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// stored writes what the series of guest 101 in the storage pbs should be.
func stored(count, missing string, newest, verified int64) string {
	var lines strings.Builder
	for name, value := range map[string]string{
		"stored": count, "missing": missing, "stored_timestamp_seconds": timestamp(newest), "verified_timestamp_seconds": timestamp(verified),
	} {
		if value != "" {
			fmt.Fprintf(&lines, "guest_backup_%s{pve_cluster=\"lab\",vmid=\"101\",storage=\"pbs\"} %s\n", name, value)
		}
	}
	return lines.String()
}

func startWith(t *testing.T, server *pbstest.Server, clusters ...*pvetest.Cluster) *stacktest.Exporter {
	t.Helper()
	c := &config.Config{PBS: []config.PBS{server.Config()}}
	for _, cluster := range clusters {
		source := stacktest.API(pvetest.NewServer(t, cluster), "pve1").Proxmox[0]
		source.Name = cluster.Name
		c.Proxmox = append(c.Proxmox, source)
	}
	return stacktest.Start(t, c)
}

func TestBackupsOnAServer(t *testing.T) {
	// Each takes the time of the last backup of guest 101.
	for name, describe := range map[string]func(c *pvetest.Cluster, s *pbstest.State, last int64) string{
		"healthy": func(_ *pvetest.Cluster, _ *pbstest.State, last int64) string {
			return stored("3", "0", last, last) + `
				guest_backup_stored{vmid="201"} 3
				guest_backup_verification_failures{vmid="101"} 0
				guest_backup_on_own_host_only absent
				storage_backup_namespace_shared absent
				storage_backup_server_info{storage="pbs",pbs_server="pbs1",datastore="main",backup_namespace="lab"} 1`
		},
		"the last backup is gone": func(_ *pvetest.Cluster, s *pbstest.State, last int64) string {
			s.Newest(101).Namespace = "other"
			return stored("2", "1", last-day, last-day)
		},
		"all are gone, and a container had the VMID": func(_ *pvetest.Cluster, s *pbstest.State, last int64) string {
			s.Forget(101)
			s.Backups = append(s.Backups, pbstest.Backup{Datastore: "main", Namespace: "lab", Type: "ct", VMID: 101, Time: last})
			return stored("0", "1", absent, absent)
		},
		"an upload is no backup": func(_ *pvetest.Cluster, s *pbstest.State, last int64) string {
			s.Backups = append(s.Backups, pbstest.Backup{Datastore: "main", Namespace: "lab", VMID: 101, Time: last + 60, Uploading: true})
			return stored("3", "0", last, last)
		},
		"the newest failed its verification": func(_ *pvetest.Cluster, s *pbstest.State, last int64) string {
			s.Newest(101).Verified, s.Newest(102).BadManifest = "failed", true
			s.Backups[1].Verified = "failed" // the oldest of 111
			return stored("3", "0", last, last-day) + `
				guest_backup_newest_verification_failed{vmid="101"} 1
				guest_backup_newest_verification_failed{vmid="102"} 1
				guest_backup_newest_verification_failed{vmid="111"} 0
				guest_backup_verification_failures{vmid="111"} 1`
		},
		"a verification on another server is none": func(_ *pvetest.Cluster, s *pbstest.State, last int64) string {
			s.Newest(101).VerifiedOn = "pbs2/main"
			return stored("3", "0", last, last-day)
		},
		"the backups of an earlier guest do not count": func(c *pvetest.Cluster, _ *pbstest.State, last int64) string {
			c.Guest(101).Config = map[string]string{"meta": fmt.Sprint("ctime=", last-hour)}
			addTasks(c,
				pvetest.Task{Host: "pve2", Type: "vzcreate", Start: last - hour, Guests: []int{201}},
				pvetest.Task{Host: "pve2", Type: "qmdestroy", Start: last - hour, Guests: []int{102}}) // and then restored
			return stored("1", "0", last, last) + `
				guest_backup_stored{vmid="201"} 1
				guest_backup_stored{vmid="102"} 3`
		},
		"a group of another owner is not the guest's": func(_ *pvetest.Cluster, s *pbstest.State, _ int64) string {
			s.Newest(101).Owner = "pve@pbs!prod"
			return stored("absent", "absent", absent, absent) + `guest_backup_stored{vmid="102"} 3`
		},
		"an offline datastore has lost nothing": func(_ *pvetest.Cluster, s *pbstest.State, _ int64) string {
			s.Datastores[0].Maintenance = "offline"
			return stored("absent", "absent", absent, absent) + `source_up{part="backups"} 1`
		},
		"a row that cannot be read may be the guest's": func(_ *pvetest.Cluster, s *pbstest.State, _ int64) string {
			s.Fault = func(w http.ResponseWriter, r *http.Request) bool {
				if strings.HasSuffix(r.URL.Path, "/groups") {
					fmt.Fprint(w, `{"data":[{"backup-type":"vm"}]}`)
				}
				return strings.HasSuffix(r.URL.Path, "/groups")
			}
			return stored("absent", "absent", absent, absent)
		},
		"the server is a guest": func(c *pvetest.Cluster, _ *pbstest.State, _ int64) string {
			c.Guest(200).Tags = "127.0.0.1"
			return `
				guest_backup_on_own_host_only{vmid="101"} 1
				guest_backup_on_own_host_only{vmid="102"} absent`
		},
		"the server is a guest, and pushes its backups away": func(c *pvetest.Cluster, s *pbstest.State, _ int64) string {
			c.Guest(200).Tags = "127.0.0.1"
			s.Jobs = append(s.Jobs, pbstest.Job{Type: "sync", ID: "out", Datastore: "main", Push: true, State: "OK"})
			return `guest_backup_on_own_host_only absent`
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, server := backupLab(), pbstest.NewServer(t, pbstest.Healthy())
			last := server.Attach(c, "lab") + 2
			var want string
			server.Update(func(s *pbstest.State) { want = describe(c, s, last) })
			startWith(t, server, c).Scrape(t).Want(t, want)
		})
	}
}

func TestTwoClustersOnOneServer(t *testing.T) {
	for namespace, want := range map[string]string{
		"prod": stored("3", "0", unchecked, unchecked) + `storage_backup_namespace_shared absent`,
		"lab": stored("absent", "absent", absent, absent) + `
			storage_backup_namespace_shared{pve_cluster="lab"} 1
			storage_backup_namespace_shared{pve_cluster="prod"} 1
			guest_backup_stored{vmid="300"} 3`,
	} {
		t.Run(namespace, func(t *testing.T) {
			t.Parallel()
			lab, prod, server := backupLab(), backupLab(), pbstest.NewServer(t, pbstest.Healthy())
			prod.Name = "prod"
			prod.Guests = append(prod.Guests, pvetest.Guest{VMID: 300, Name: "shop", Host: "pve1"})
			server.Attach(lab, "lab")
			server.Attach(prod, namespace)
			startWith(t, server, lab, prod).Scrape(t).Want(t, want)
		})
	}
}

func TestBackupIsNotMissingBeforeTheNextListing(t *testing.T) {
	t.Parallel()
	c, server := backupLab(), pbstest.NewServer(t, pbstest.Healthy())
	server.Attach(c, "")
	addTasks(c, pvetest.Task{Host: "pve1", Start: time.Now().Unix() - 2*pvetest.GuestTime, Guests: []int{101}})
	e := startWith(t, server, c)
	e.Scrape(t).Want(t, stored("3", "absent", unchecked, unchecked))
	e.Advance(6 * time.Minute)
	e.Await(t, stored("3", "1", unchecked, unchecked))
}

func TestBackupsInFolders(t *testing.T) {
	t.Parallel()
	c := backupLab()
	c.Storages[0].Content = "backup"
	c.BackupJobs = []pvetest.BackupJob{{VMIDs: "101,102,111", Storage: "local"}, {VMIDs: "102,103", Storage: "nas"}}
	last := c.Nightly(0, 0) + 2
	c.Backups.Files = []pvetest.BackupFile{
		{Host: "pve1", Storage: "local", VMID: 101, Time: last},
		{Host: "pve1", Storage: "local", VMID: 101, Time: last - day},
		{Host: "pve2", Storage: "local", VMID: 102, Time: last},
		{Host: "pve3", Storage: "local", VMID: 111, Time: last - day},
		{Storage: "nas", VMID: 102, Time: last},
		{Storage: "nas", VMID: 200, Time: last},
	}
	server := pvetest.NewServer(t, c)
	stacktest.Start(t, stacktest.API(server, "pve1")).Scrape(t).Want(t, fmt.Sprintf(`
		guest_backup_stored{vmid="101",storage="local"} 2
		guest_backup_stored_timestamp_seconds{vmid="101"} %d
		guest_backup_missing{vmid="101"} 0
		guest_backup_missing{vmid="111"} 1
		guest_backup_stored{vmid="103",storage="nas"} 0
		guest_backup_stored{vmid="200",storage="nas"} 1
		guest_backup_stored{vmid="112"} absent
		guest_backup_verification_failures absent
		guest_backup_on_own_host_only{vmid="101"} 1
		guest_backup_on_own_host_only{vmid="102"} absent
		guest_backup_on_own_host_only{vmid="111"} absent
		storage_backup_files{storage="nas"} 2`, last))
}
