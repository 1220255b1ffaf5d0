package server_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func backupSite(t *testing.T, withServer bool, change func(*pvetest.Cluster, *pbstest.State)) pageSite {
	t.Helper()
	c, server := pvetest.Small(), pbstest.NewServer(t, pbstest.Healthy())
	server.Attach(c, "lab")
	server.Update(func(s *pbstest.State) { change(c, s) })
	sources := stacktest.API(pvetest.NewServer(t, c), "pve1")
	if withServer {
		sources.PBS = []config.PBS{server.Config()}
	}
	return newPageSite(t, sources, false)
}

func TestBackupsPageListsTheWorstFirst(t *testing.T) {
	t.Parallel()
	s := backupSite(t, true, func(c *pvetest.Cluster, s *pbstest.State) {
		s.Forget(201)
		c.Guest(202).Config = map[string]string{"scsi0": "nas:202/a.qcow2,backup=0"}
		s.Newest(113).Verified = "failed"
		c.Backups.Tasks[len(c.Backups.Tasks)-2].Failed = []int{112}
		s.Newest(103).Owner = "pve@pbs!prod"
		c.Guest(200).Tags = "127.0.0.1;no-backup"
		c.Guest(111).Tags, c.Guest(111).Name = "no-backup", "<b>x</b>"
	})
	var facts struct {
		Guests []struct {
			VMID  int
			State string
		}
	}
	if err := json.Unmarshal(s.want("/api/v1/backups", http.StatusOK, `"pbs_server": "pbs1"`).Body.Bytes(), &facts); err != nil {
		t.Fatal(err)
	}
	want := "[{201 none} {202 none} {113 lost} {112 behind} {101 own_host} {103 unknown} {102 verified} {111 not_needed} {200 not_needed}]"
	if got := fmt.Sprint(facts.Guests); got != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
	s.want("/backups", http.StatusOK, "2 guests with no backup, 1 guest whose newest backup is lost", "Broken pipe", "is gone",
		"leave out every disk",
		"may be those of another cluster", "Backup server pbs1", "!<b>x</b>", `!href="/`)
}

func TestBackupsPageEarnsItsAllClear(t *testing.T) {
	t.Parallel()
	const allClear = "Every guest that needs a backup has a current one"
	healthy := func(*pvetest.Cluster, *pbstest.State) {}
	backupSite(t, true, healthy).want("/backups", http.StatusOK, allClear)
	backupSite(t, false, healthy).want("/backups", http.StatusOK, "!"+allClear, "9 guests whose backups are unknown", "--pbs.url")
	unread := &config.Config{Proxmox: []config.Proxmox{{Dir: t.TempDir()}}}
	newPageSite(t, unread, false).want("/backups", http.StatusOK, "!"+allClear, "1 cluster that cannot be read")
	newPageSite(t, demo.Config("", ""), false, "backup").want("/backups", http.StatusOK, "!"+allClear, "the collector backup")
}

func TestBackupsPageShowsEveryGuestThatFails(t *testing.T) {
	t.Parallel()
	const first, count = 300, 70
	c := pvetest.Small()
	c.BackupJobs = []pvetest.BackupJob{{All: true, Storage: "nas"}}
	var failing []int
	for vmid := first; vmid < first+count; vmid++ {
		c.Guests = append(c.Guests, pvetest.Guest{VMID: vmid, Name: fmt.Sprint("guest", vmid), Host: "pve1"})
		failing = append(failing, vmid)
	}
	c.Nightly(2, 2)
	c.Nightly(1, 1, first+count-1)
	c.Nightly(0, 0, failing...)
	s := newPageSite(t, stacktest.API(pvetest.NewServer(t, c), "pve1"), false, "backup_files", "guest", "agent", "placement", "ha")
	page := s.want("/backups", http.StatusOK).Body.String()
	var places []int
	for _, vmid := range failing {
		places = append(places, strings.Index(page, fmt.Sprint("#guest-", vmid)))
	}
	if slices.Min(places) < 0 || slices.Min(places) != places[count-1] {
		t.Errorf("want every guest, and first the last, which has been longest without a backup; they stand at %v", places)
	}
}
