package proxmox

import (
	"cmp"
	"strconv"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

// HA is the state of the HA manager.
type HA struct {
	Manager   string      // the host that runs it; empty if none ever did
	Timestamp maybe.Float // its last sign of life
	Resources int
	// Disarmed is the mode in which HA is disarmed, freeze or ignore. It is empty while HA is armed.
	Disarmed string
}

// HAResource is an entry of ha/resources.cfg.
type HAResource struct {
	State string
	HAPreference
}

// HAPreference is what HA heeds, beside its rules, when it places a guest.
type HAPreference struct {
	HAGroup    string
	NoFailback bool
	// MaintenanceHost is the host that the guest left for maintenance, and has not gone back to.
	MaintenanceHost string
}

// NewHAResource reads a resource from its settings, which the files and the API name alike.
func NewHAResource(settings map[string]string) HAResource {
	failback, given := settings["failback"]
	return HAResource{settings["state"], HAPreference{HAGroup: settings["group"], NoFailback: given && !ParseBool(failback)}}
}

// LRM is the status of a host's local resource manager, as in lrm_status.
type LRM struct {
	Timestamp loose.Number `json:"timestamp"`
	Mode      loose.Text   `json:"mode"`
	State     loose.Text   `json:"state"`
}

// ManagerStatus is ha/manager_status, which the API passes on unchanged.
type ManagerStatus struct {
	Master    loose.Text            `json:"master_node"`
	Timestamp loose.Number          `json:"timestamp"`
	Hosts     map[string]loose.Text `json:"node_status"`
	Services  map[string]struct {
		State           loose.Text `json:"state"`
		MaintenanceHost loose.Text `json:"maintenance_node"`
	} `json:"service_status"`
	Requests map[string]struct {
		Maintenance loose.Number `json:"maintenance"`
	} `json:"node_request"`
	Disarm *struct {
		Mode loose.Text `json:"mode"`
	} `json:"disarm"`
}

// HAFacts is what a reader found out about HA.
type HAFacts struct {
	Manager   ManagerStatus         `json:"manager_status"`
	LRM       map[string]LRM        `json:"lrm_status"` // by host
	Requested map[string]HAResource `json:"-"`          // by service ID
}

// SID returns the guest's HA service ID, such as vm:100.
func (g *Guest) SID() string {
	if g.Kind == LXC {
		return "ct:" + strconv.Itoa(g.VMID)
	}
	return "vm:" + strconv.Itoa(g.VMID)
}

// HAManaged reports whether HA would restart the guest on another host.
func (g *Guest) HAManaged() bool {
	return g.HARequested == "started" || g.HARequested == "" && g.HAState == "started"
}

func (f *HAFacts) apply(c *Cluster) {
	c.HA = &HA{Manager: string(f.Manager.Master), Timestamp: f.Manager.Timestamp.Float, Resources: len(f.Requested)}
	if disarm := f.Manager.Disarm; disarm != nil {
		c.HA.Disarmed = cmp.Or(string(disarm.Mode), "freeze")
	}
	for i := range c.Hosts {
		h := &c.Hosts[i]
		h.HAState, h.LRM = string(f.Manager.Hosts[h.Name]), f.LRM[h.Name]
		// The request comes first, and outlasts a reboot of the host.
		h.MaintenanceRequested = maybe.Is(f.Manager.Requests[h.Name].Maintenance.True())
		h.Maintenance = maybe.Is(h.HAState == "maintenance" || h.MaintenanceRequested == maybe.Yes)
	}
	if len(f.Requested)+len(f.Manager.Services) == 0 {
		return
	}
	for i := range c.Guests {
		g := &c.Guests[i]
		sid := g.SID()
		g.HAState, g.HARequested = string(f.Manager.Services[sid].State), f.requested(sid)
		g.HAPreference = f.Requested[sid].HAPreference
		g.MaintenanceHost = string(f.Manager.Services[sid].MaintenanceHost)
	}
}

func (f *HAFacts) requested(sid string) string {
	resource, managed := f.Requested[sid]
	switch {
	case !managed:
		return ""
	case resource.State == "enabled":
		return "started"
	}
	return cmp.Or(resource.State, "started")
}

// expected says whether a guest should run: HA's requested state, else onboot.
func expected(g *Guest, requested string) maybe.Bool {
	switch {
	case g.Template:
		return maybe.Unknown
	case requested != "" && requested != "ignored":
		return maybe.Is(requested == "started")
	case g.Config == nil:
		return maybe.Unknown
	}
	return maybe.Is(g.Config.OnBoot == maybe.Yes)
}
