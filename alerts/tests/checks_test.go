package tests

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/check"
)

// withoutAlert gives the reason for each check that can warn and has no alert. The manual lists them.
func withoutAlert() map[string]string {
	const (
		offline   = "A dead host sends only one notification, PvestackHostOffline."
		ownAlerts = "The storage operator's own metrics and alerts have more detail."
		served    = "A storage's server is a design choice, not an incident. The stack dashboard shows the risk."
	)
	return map[string]string{
		"host_offline_workload":     offline,
		"host_offline_gameservers":  offline,
		"host_unknown":              "A host's state is unknown while its cluster has no quorum, which raises PvestackQuorumLost.",
		"control_plane_degraded":    "Without a majority the API server stops, which raises PvestackSourceDown.",
		"host_not_rebooted":         "The check runs only in a plan's last step, which then fails.",
		"volume_degraded":           ownAlerts,
		"rook_degraded":             ownAlerts,
		"loss_storage":              served,
		"loss_essential_guest":      served,
		"control_plane_member_down": "There are no series for single pods. Use the alerts of etcd and Kubernetes.",
		"guest_orphaned":            "A leftover config file is not a guest of the cluster, so it has no series.",
		"backup_excludes_disks":     "Leaving out a disk is a choice in the guest's config. The backups dashboard shows it.",
	}
}

// canWarn reports whether the check looks at the whole stack, and can find something worse than info.
func canWarn(c check.Check) bool {
	return c.Run != nil && (c.Severity != check.Info || strings.Contains(c.Doc, "a warning"))
}

// An alert belongs to the check whose accepted findings silence it.
func TestEachCheckThatCanWarnHasAnAlertOrAReason(t *testing.T) {
	checks, alerted := map[string]check.Check{}, map[string]bool{}
	for _, c := range check.Table() {
		checks[c.ID] = c
	}
	for _, a := range shippedAlerts(t) {
		for _, id := range a.checks() {
			alerted[id] = alerted[id] || a.Labels["severity"] != "none"
			if checks[id].Run == nil {
				t.Errorf("%s names %s, which is no check of the whole stack", a.Alert, id)
			}
		}
	}
	reasons := withoutAlert()
	for id, c := range checks {
		if canWarn(c) && !alerted[id] && reasons[id] == "" {
			t.Errorf("%s needs an alert, or a reason in withoutAlert", id)
		}
	}
	for id := range reasons {
		if !canWarn(checks[id]) || alerted[id] {
			t.Errorf("%s needs no reason in withoutAlert", id)
		}
	}
}

// A test of internal/check holds the default of each named threshold to the check's own figure.
func TestAlertsCompareRatiosOnlyWithNamedThresholds(t *testing.T) {
	comparedRatio := regexp.MustCompile(`[<>]=? 0\.\d+`)
	for _, a := range shippedAlerts(t) {
		if literal := comparedRatio.FindString(a.Expr); literal != "" {
			t.Errorf("%s has %q, which users cannot change", a.Alert, literal)
		}
	}
}
