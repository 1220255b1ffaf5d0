package maintenance

import (
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

func shellcheck(t *testing.T, path script) {
	t.Helper()
	rig.Output(t, exec.Command(rig.Tool(t, "shellcheck"), string(path)))
}

func TestAScriptUpgradesThreeHostsThoughSessionsDrop(t *testing.T) {
	c := proxmoxCluster()
	// HA cannot move this worker, so it is drained and stopped.
	c.Guest(112).HA = "started"
	c.Guest(112).Config["usb0"] = "host=1-2"
	s := startStack(t, c)
	path := s.script("--strict", "--upgrade")
	shellcheck(t, path)
	text, err := os.ReadFile(string(path))
	rig.Must(t, err)
	if strings.Contains(string(text), pvetest.Secret) {
		t.Errorf("the script holds the token:\n%s", text)
	}

	random := rand.New(rand.NewPCG(1, 2))
	faults := []sshFault{refused, dropsAtOnce, dropsAtItsEnd, noFault, noFault, noFault, noFault, noFault, noFault}
	s.locked(func() {
		s.rebootDelay = 60
		s.sshFault = func() sshFault { return faults[random.IntN(len(faults))] }
	})
	t.Log(s.start(path).want(0, "pve1, step 1 of", "Planning the round of pve3 anew.", "The round of pve3 is complete."))
	history := s.wantAsBefore("pve1", "pve2", "pve3")
	if upgraded := slices.Compact(only("upgrade", history)); !slices.Equal(upgraded, []string{"pve1", "pve2", "pve3"}) {
		t.Errorf("%v were upgraded", upgraded)
	}

	s.start(path).want(0, "The round of pve3 is complete.")
	s.start(path, "undo").want(0, "The round of pve3 is complete.")
	s.wantAsBefore()
}

func TestARebootThatNeverComesStopsTheScript(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	path := s.script("--timeout-factor=0.25")
	s.locked(func() { s.rebootDelay = -1 })
	s.start(path).want(1, "Its 300 s are up.", "What undo would do: - Wait for its services", "- Start VM 204 (zigbee)", "plan.sh undo")
	state := s.settledState()
	if !strings.Contains(state, "host pve1: running, HA maintenance") || !strings.Contains(state, "204 on pve1: stopped") {
		t.Errorf("the script has undone by itself:\n%s", state)
	}
	s.start(path, "undo").want(0, "is taken back")
	s.start(path).want(1, "This round has been taken back")
	s.wantAsBefore()
}

func TestTheLastStepFailsOnTheOldBoot(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	steps := stepForm.FindAllStringSubmatch(s.plan("--host=pve1", "--timeout-factor=0.0001"), -1)
	out, err := exec.Command("sh", "-c", steps[len(steps)-1][2]).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "Host pve1 has not booted since") {
		t.Errorf("got %v:\n%s", err, out)
	}
}

// A backup in stop mode has the guest stopped while the plan is made, and starts it again.
func TestAGuestThatTheRoundDidNotListKeepsTheHostUp(t *testing.T) {
	c := proxmoxCluster()
	c.Guests = append(c.Guests, withDevice(206, "late"))
	c.StopGuest(206)
	s := startProxmox(t, c)
	path := s.script("--host=pve1")
	text, err := os.ReadFile(string(path))
	rig.Must(t, err)
	impatient := script(rig.WriteFile(t, "plan.sh", strings.Replace(string(text), "--wait=10m", "--wait=0s", 1)))
	setLateGuest := func(set func(vmid int)) { s.locked(func() { set(206) }) }

	setLateGuest(c.StartGuest)
	s.start(impatient).want(1, "now? No", "VM 206 (late)", "has failed")

	setLateGuest(c.StopGuest)
	s.once("qm shutdown", func() { c.StartGuest(206) })
	s.start(impatient).want(1, "206 late running", "&& reboot")

	// The gate's yes is too old by now.
	s.locked(func() { s.advanceTo(s.now + 3600) })
	s.start(impatient).want(1, "now? No", "VM 206 (late)")

	setLateGuest(c.StopGuest)
	s.start(impatient).want(0)
	s.wantAsBefore("pve1")
}

func TestANewCostStopsALaterRound(t *testing.T) {
	c := proxmoxCluster()
	s := startProxmox(t, c)
	path := s.script()
	s.once("reboot", func() { c.Guest(102).Config = map[string]string{"usb0": "host=1-2"} })
	s.start(path).want(1, "VM 102 (cp2) is down for the reboot", "This cost is new", "pve2 has not been touched")
	s.wantAsBefore("pve1")

	s.locked(func() { c.Guest(102).Config = nil })
	s.once("qm migrate 102", func() { s.signal(syscall.SIGTERM) })
	s.start(path).want(1, "Interrupted.")
	s.start(path, "undo").want(0, "The round of pve1 is complete.", "What the round of pve2 had done is taken back.")
	s.wantAsBefore()
}

func TestOneLockKeepsTwoRunsApart(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	path, other := s.script("--host=pve2", "--host=pve3"), s.script("--host=pve1")
	inSecondRound, release := s.holdAt("qm migrate 103")
	first := s.start(path)
	select {
	case <-inSecondRound:
	case <-time.After(2 * time.Minute):
		t.Fatal("the script has not got as far as its second round")
	}
	s.start(other).want(1, "Another run is under way")
	s.start(path, "undo").want(1, "Another run is under way")

	// The script of the second round outlives its caller.
	rig.Must(t, first.Process.Kill())
	first.want(-1)
	s.start(path).want(1, "Another run is under way")
	release()
	rig.Eventually(t, 2*time.Minute, func() error {
		if status, output := s.start(path).end(); status != 0 {
			return errors.New(output)
		}
		return nil
	})
	s.wantAsBefore("pve2", "pve3")
}

func TestAScriptDoesNotRunInWhatItStops(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	path := s.script()
	stopped := map[string]string{"pve1": "host pve1", "PVE3": "host pve3", "zigbee": "VM 204", "dns": "CT 201", "worker2": "VM 112"}
	for name, want := range stopped {
		s.locked(func() { s.ownName = name })
		s.start(path).want(1, "This machine is "+want+", which the plan stops.")
	}
	// VM 200 migrates live, so the script gets as far as ssh.
	s.locked(func() {
		s.ownName = "db"
		s.sshFault = func() sshFault { return refused }
	})
	s.start(path).want(1, "Cannot log in to pve1", "Nothing has been changed.")
	s.wantAsBefore()
}

// The router and the VM with the dongle are HA's, which cannot move them. Proxmox would stop
// the guests without an order first, by falling VMID, and then the others, by falling order.
func TestGuestsStopInTheOrderOfWhatDependsOnThem(t *testing.T) {
	c := proxmoxCluster()
	router, directory, dongle := withDevice(300, "router"), withDevice(100, "directory"), withDevice(301, "dongle")
	router.Config["startup"] = "order=1"
	router.HA = "started"
	directory.Config["startup"] = "order=2"
	dongle.HA = "started"
	c.Guests = append(c.Guests, router, directory, dongle)
	c.Guest(111).OnBoot = false
	s := startProxmox(t, c)
	s.start(s.script("--host=pve1", "--accept=loss_ha_stuck")).want(0)
	history := s.wantAsBefore("pve1")
	want := []string{"301", "204", "111", "100", "300"}
	if got := only("stop", history); !slices.Equal(got, want) {
		t.Errorf("guests stop as %v, want %v", got, want)
	}
	slices.Reverse(want)
	if got := only("start", history); !slices.Equal(got, want) {
		t.Errorf("guests start as %v, want %v", got, want)
	}
}

func TestAScriptLooksForItsProgramsBeforeItChangesAnything(t *testing.T) {
	s := startProxmox(t, proxmoxCluster())
	text := strings.ReplaceAll(s.plan("--host=pve1", "--output=script"), rig.Binary(t), "exporter-that-is-missing")
	s.start(script(rig.WriteFile(t, "plan.sh", text))).want(1, "needs exporter-that-is-missing, which is not on the PATH")
	s.wantAsBefore()
}
