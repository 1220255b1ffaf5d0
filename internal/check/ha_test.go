package check_test

import "testing"

func TestStrictRuleLeavesAGuestStuck(t *testing.T) {
	e := proxmoxFolder(t, "ha-strict-rule")
	e.Await(t, `
		cluster_ha_armed 1
		host_loss_guests{pve_host="a",fate="stuck"} 1
		host_loss_guests{pve_host="b",fate="stuck"} 0`)
	wantProxmoxFindings(t, e, "warning loss_ha_stuck")
}

func TestDisarmedHA(t *testing.T) {
	e := proxmoxFolder(t, "ha-disarmed")
	e.Await(t, `
		cluster_ha_armed 0
		host_loss_guests{pve_host="a",fate="stuck"} 1`)
	wantProxmoxFindings(t, e, "warning ha_disarmed HA is disarmed in ")
}
