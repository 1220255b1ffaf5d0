package api_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

func TestMigrationDuringALookupIsNoFailure(t *testing.T) {
	t.Parallel()
	server := pvetest.NewServer(t, pvetest.Small())
	var moved atomic.Bool
	server.Update(func(s *pvetest.State) {
		s.Fault = func(_ string, w http.ResponseWriter, r *http.Request) bool {
			if !strings.HasSuffix(r.URL.Path, "/pve1/qemu/101/config") {
				return false
			}
			server.Update(func(s *pvetest.State) { s.Guest(101).Host = "pve2" })
			moved.Store(true)
			pvetest.Refuse(w, 500, "Configuration file 'nodes/pve1/qemu-server/101.conf' does not exist")
			return true
		}
	})
	stacktest.Start(t, stacktest.API(server, "pve1")).Await(t, `
		guest_info{vmid="101",pve_host="pve2"} 1
		guest_onboot{vmid="101"} present
		source_errors_total{part="config",reason="server"} 0`)
	if !moved.Load() {
		t.Error("the old host was never asked")
	}
}
