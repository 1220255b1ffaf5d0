package monitoring

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/pbs/pbstest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// The exporter accepts every check. An alert that still had a series would have other labels than its
// finding, or fire where its check finds nothing.
func TestAcceptedFindingsRaiseNoAlert(t *testing.T) {
	backups := pbstest.NewServer(t, pbstest.Healthy())
	lab, prod := serveTroubledLab(t, backups), filepath.Join(t.TempDir(), "prod.yaml")
	backups.Update(troubleBackupServer)
	troubledProd(2).write(t, prod)
	var config strings.Builder
	config.WriteString(troubledConfig(lab, prod, otherSources(t, backups)) + "accept:\n")
	for _, c := range check.Table() {
		config.WriteString("  - " + c.ID + "\n")
	}
	e := rig.StartExporter(t, "--config.file="+rig.WriteFile(t, "config.yml", config.String()), "--collector.disk", "--collector.agent")
	p := startPrometheus(t, 1, "", e.Address)

	// These need more than a troubled moment: a trend, or a Ceph that has stopped answering. An accepted gap ends the last.
	untried := map[string]bool{"PvestackStorageFilling": true, "PvestackCephUnreadable": true, "PvestackHostLossUnknown": true}
	awaitEach(t, shippedAlerts(t), func(a rule) error {
		unaccepted := strings.ReplaceAll(a.Expr, "pvestack_accepted_finding", "nothing")
		if unaccepted == a.Expr || untried[a.Alert] {
			return nil
		}
		if len(p.Vector(t, unaccepted)) == 0 {
			return fmt.Errorf("%s has no series even without the acceptance", a.Alert)
		}
		if left := p.Vector(t, a.Expr); len(left) > 0 {
			return fmt.Errorf("%s is left with:\n%v", a.Alert, left)
		}
		return nil
	})
}
