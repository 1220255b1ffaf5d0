package shell

import (
	"fmt"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/stack"
)

func guestStep(name string, g plan.Guest, message prose.Text, command string) Step {
	return Step{Name: name, Message: message, Command: command, Subject: stack.Subject{VMID: g.VMID}}
}

// whileLocked waits for the task that holds a guest's lock. It ends at once if the guest is on another host.
func whileLocked(g *proxmox.Guest) string {
	return line("while %s config %s | grep ^lock:; do sleep 5; done", tool(g), g.VMID)
}

// apiOf asks any host about a guest on one.
func apiOf(g *proxmox.Guest, host, what string) string {
	return line("pvesh get %s --output-format json", fmt.Sprintf("/nodes/%s/%s/%d/%s", host, g.Kind, g.VMID, what))
}

func hasStatus(g *proxmox.Guest, status string) string {
	return line("%s status %s | grep %s", tool(g), g.VMID, status)
}

func (w writer) waitTask(a plan.WaitTask) Step {
	message := prose.Format("Wait for the task that holds the %s lock of %s. A lock that a crashed task has left never goes by itself.",
		a.Lock, w.guestName(a.Guest))
	return guestStep("wait_task", a.Guest, message, w.limited(whileLocked(a.Guest.Guest)))
}

// MigrationCommand returns the one command that starts a migration. Unless it goes through HA, it runs on the guest's host.
func MigrationCommand(a plan.Migrate) string {
	var options string
	switch {
	case a.ThroughHA:
		// For a container this restarts it. The command relocate would also cold-start a VM that HA keeps with it.
		return line("ha-manager migrate %s %s", a.SID(), a.To)
	case a.HoldsMemory() == maybe.No:
	case a.Kind == proxmox.LXC:
		options = " --restart"
	case a.LocalDisks:
		options = " --online --with-local-disks"
	default:
		options = " --online"
	}
	return line("%s migrate %s %s", tool(a.Guest.Guest), a.VMID, a.To) + options
}

func (w writer) migrate(a plan.Migrate) Step {
	g := a.Guest.Guest
	name, move := "migrate", "%s to %s"
	if a.Back {
		name, move = "migrate_back", "%s back to %s"
	}
	if a.ThroughHA {
		message := prose.Format("Have HA migrate "+move+".", w.guestName(a.Guest), w.hostName(a.To))
		return guestStep(name, a.Guest, message, w.limited(requestUntil(MigrationCommand(a), restsOn(g, a.To))))
	}
	if a.Copies {
		move += ", and copy its disks"
	}
	status := proxmox.Running
	if g.HoldsMemory() == maybe.No {
		status = proxmox.Stopped
	}
	commands := []string{whileLocked(g), MigrationCommand(a), apiOf(g, a.To, "status/current") + ` | grep -q \"status\":\"` + status}
	if a.Back {
		// The migration that this takes back may still be under way.
		whileLeaving := "while " + apiOf(g, a.To, "config") + ` 2>/dev/null | grep -q \"lock\":\"migrate; do sleep 5; done`
		commands = append([]string{whileLeaving}, commands...)
	}
	return guestStep(name, a.Guest, prose.Format("Migrate "+move+".", w.guestName(a.Guest), w.hostName(a.To)), w.limited(commands...))
}

func (w writer) shutdown(a plan.Shutdown) Step {
	g := a.Guest.Guest
	isStopped := hasStatus(g, proxmox.Stopped)
	switch {
	case a.OnlyWait:
		return guestStep("shutdown", a.Guest, prose.Format("Wait until HA has stopped %s.", w.guestName(a.Guest)), w.limited(until(isStopped)))
	case a.ThroughHA:
		command := w.limited(line("ha-manager set %s --state stopped && ", g.SID()) + until(isStopped))
		return guestStep("shutdown", a.Guest, prose.Format("Have HA shut down %s.", w.guestName(a.Guest)), command)
	}
	message := prose.Format("Shut down %s.", w.guestName(a.Guest))
	shutDown := line("%s shutdown %s --timeout %s", tool(g), g.VMID, int(a.Grace.Seconds()))
	if g.Running() != maybe.Yes {
		message = prose.Format("Stop %s, which is %s and so cannot shut down.", w.guestName(a.Guest), g.State)
		shutDown += " --forceStop 1"
	}
	return guestStep("shutdown", a.Guest, message, w.limited(shutDown, isStopped))
}

func (w writer) start(a plan.Start) Step {
	g := a.Guest.Guest
	if a.ThroughHA {
		return guestStep("start", a.Guest, prose.Format("Have HA start %s.", w.guestName(a.Guest)), w.setHAState(g, "started"))
	}
	// The shutdown that this takes back may still be under way.
	task := map[string]string{proxmox.QEMU: "qmshutdown", proxmox.LXC: "vzshutdown"}[g.Kind]
	shutdowns := line("pvesh get %s --source active --vmid %s --typefilter %s --output-format json", "/nodes/"+w.host+"/tasks", g.VMID, task)
	isRunning := hasStatus(g, proxmox.Running)
	command := w.limited(untilEmpty(shutdowns), isRunning+line(" || %s start %s", tool(g), g.VMID), isRunning)
	return guestStep("start", a.Guest, prose.Format("Start %s, unless it has started at boot.", w.guestName(a.Guest)), command)
}
