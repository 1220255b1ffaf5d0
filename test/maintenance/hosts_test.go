// Package maintenance follows printed plans and runs their scripts, with the real kubectl, scheduler
// and controllers. The Proxmox hosts are a stand-in, which has the delays and races of real ones.
package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// How long things take, in seconds on the stand-in's clock.
const (
	migrationTime = 20
	shutdownTime  = 15 // of a guest
	backupTime    = 40
	stoppingTime  = 20 // of a host, which still answers meanwhile
	firmwareTime  = 30
	startingTime  = 15 // from when ssh answers until the host has quorum and starts its guests
	upgradeTime   = 30
)

// hosts stand in for the machines of a pvetest cluster. Their clock moves only when a command sleeps or takes time.
// Whatever would do harm on real hosts fails the test.
type hosts struct {
	t       *testing.T
	server  *pvetest.Server
	kubelet *rig.Kubelet // nil without Kubernetes
	dir     string       // for the programs, and the home of each machine
	env     []string

	// The rest is used only within locked.
	cluster  *pvetest.Cluster
	now      int
	events   []event
	machines map[string]*machine
	ha       manager
	sessions []*session
	tasks    []*task
	history  []string // such as "stop 111" and "reboot pve1"

	ownName string // of the machine that the script runs on
	// onCommand, if it is set, sees each command before it is carried out.
	onCommand func(command string)
	// hold, if onCommand sets it, keeps that command from ending until it is closed.
	hold <-chan struct{}
	// sshFault, if it is set, says how a session goes wrong.
	sshFault func() sshFault
	// rebootDelay is how long a reboot stays queued. If it is negative, the reboot never comes.
	rebootDelay int
}

type machine struct {
	boots int
	state string // as systemctl is-system-running prints it, or "off"
}

type event struct {
	at     int
	happen func()
}

// task is a task of Proxmox that is under way.
type task struct {
	kind, host string
	vmid       int
}

func startHosts(t *testing.T, c *pvetest.Cluster) *hosts {
	t.Helper()
	h := &hosts{t: t, server: pvetest.NewServer(t, c), ownName: "laptop", cluster: c, machines: map[string]*machine{}}
	h.ha = manager{hosts: h, homes: map[int]string{}, maintenance: map[string]bool{}, arrived: map[int]int{}}
	for i := range c.Hosts {
		h.machines[c.Hosts[i].Name] = &machine{state: "running"}
		c.Hosts[i].HAState = "online"
	}
	for _, g := range c.Guests {
		if g.Lock == "backup" {
			h.backUp(g.VMID)
		}
	}
	h.installPrograms()
	return h
}

func (h *hosts) locked(do func()) {
	h.server.Update(func(*pvetest.State) { do() })
}

func (h *hosts) harm(format string, args ...any) {
	h.t.Errorf("at %d s: %s", h.now, fmt.Sprintf(format, args...))
}

func (h *hosts) record(what string, subject any) {
	h.history = append(h.history, fmt.Sprint(what, " ", subject))
}

func (h *hosts) after(seconds int, happen func()) {
	h.events = append(h.events, event{at: h.now + seconds, happen: happen})
}

func (h *hosts) advanceTo(moment int) {
	for h.now < moment {
		h.now++
		isDue := func(e event) bool { return e.at <= h.now }
		for i := slices.IndexFunc(h.events, isDue); i >= 0; i = slices.IndexFunc(h.events, isDue) {
			due := h.events[i]
			h.events = slices.Delete(h.events, i, i+1)
			due.happen()
		}
		h.ha.tick()
	}
}

// runTask holds a guest's lock, if one is given, until the task ends.
func (h *hosts) runTask(g *pvetest.Guest, kind, lock string, seconds int, end func()) {
	running := &task{kind: kind, host: g.Host, vmid: g.VMID}
	h.tasks = append(h.tasks, running)
	g.Lock = cmp.Or(lock, g.Lock)
	h.after(seconds, func() {
		h.tasks = slices.DeleteFunc(h.tasks, func(other *task) bool { return other == running })
		if lock != "" {
			g.Lock = ""
		}
		end()
	})
}

func (h *hosts) backUp(vmid int) {
	h.runTask(h.cluster.Guest(vmid), "vzdump", "backup", backupTime, func() {})
}

func (h *hosts) migrate(g *pvetest.Guest, target string, arrived func()) {
	h.runTask(g, "qmigrate", "migrate", migrationTime, func() {
		if state := h.machines[target].state; state != "running" {
			h.harm("guest %d is sent to %s, which is %s", g.VMID, target, state)
		}
		h.cluster.Migrate(g.VMID, target)
		arrived()
	})
}

func isRunning(g *pvetest.Guest) bool { return g.State != "stopped" }

func (h *hosts) stopGuest(g *pvetest.Guest) {
	if !isRunning(g) {
		return
	}
	h.record("stop", g.VMID)
	h.cluster.StopGuest(g.VMID)
	if h.kubelet != nil && g.Pool == "k8s" {
		h.kubelet.Kill(h.t, g.Name)
	}
}

func (h *hosts) startGuest(g *pvetest.Guest) {
	if isRunning(g) {
		return
	}
	h.record("start", g.VMID)
	h.cluster.StartGuest(g.VMID)
	if h.kubelet != nil && g.Pool == "k8s" {
		h.kubelet.Revive(h.t, g.Name)
	}
}

func (h *hosts) guestsOn(host string) []*pvetest.Guest {
	var guests []*pvetest.Guest
	for i := range h.cluster.Guests {
		if g := &h.cluster.Guests[i]; g.Host == host {
			guests = append(guests, g)
		}
	}
	return guests
}

func (h *hosts) wantEmpty(host, during string) {
	for _, g := range h.guestsOn(host) {
		if isRunning(g) {
			h.harm("guest %d runs on %s during its %s", g.VMID, host, during)
		}
	}
}

// reboot only queues the shutdown.
func (h *hosts) reboot(host string) {
	m := h.machines[host]
	if h.rebootDelay < 0 || m.state == "stopping" {
		return
	}
	for name, other := range h.machines {
		if other.state != "running" {
			h.harm("%s reboots while %s is %s", host, name, other.state)
		}
	}
	h.record("reboot", host)
	m.state = "stopping"
	h.after(h.rebootDelay+stoppingTime, func() { h.powerCycle(host) })
}

func (h *hosts) powerCycle(host string) {
	h.wantEmpty(host, "reboot")
	if !slices.Contains(h.cluster.Health.Ceph.NoOutHosts, host) {
		h.harm("%s goes down without noout", host)
	}
	if h.ha.hasServices() && h.cluster.Host(host).HAState != "maintenance" {
		h.harm("%s goes down outside HA maintenance, and can be fenced", host)
	}
	m := h.machines[host]
	m.state = "off"
	m.boots++
	h.cluster.StopHost(host)
	h.after(firmwareTime, func() { m.state = "starting" })
	h.after(firmwareTime+startingTime, func() {
		m.state = "running"
		h.cluster.Host(host).Offline = false
		// A real boot takes minutes, so each seems ten later than the one before.
		h.cluster.Host(host).Booted = time.Now().Add(-24*time.Hour + time.Duration(m.boots)*10*time.Minute).Unix()
		for _, g := range h.guestsOn(host) {
			if g.OnBoot && !isManaged(g) {
				h.startGuest(g)
			}
		}
	})
}

// settledState lets every command and task end, and describes the hosts then.
func (h *hosts) settledState() (state string) {
	h.t.Helper()
	h.awaitLogouts()
	h.locked(func() {
		h.advanceTo(h.now + 600)
		state = h.describe()
	})
	return state
}

// describe lists all that a round may change and must put back.
func (h *hosts) describe() string {
	var state string
	for _, g := range h.cluster.Guests {
		state += fmt.Sprintf("guest %d on %s: %s, HA %q\n", g.VMID, g.Host, statusOf(&g), g.HA)
	}
	for _, host := range h.cluster.Hosts {
		state += fmt.Sprintf("host %s: %s, HA %s\n", host.Name, h.machines[host.Name].state, host.HAState)
	}
	return state + fmt.Sprintln("noout:", h.cluster.Health.Ceph.NoOutHosts)
}

// takeHistory returns what has happened since it was last called.
func (h *hosts) takeHistory() (history []string) {
	h.locked(func() {
		history = h.history
		h.history = nil
	})
	return history
}
