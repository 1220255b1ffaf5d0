package plan

import (
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Machine is a host or a guest, with what a program that runs in it could know it by.
type Machine struct {
	Title string
	Marks []string // its short host names, machine IDs and UUIDs, in lower case
}

// Stops returns the machines whose programs end in a possible round: the host, and each guest that does not migrate live.
func (r *Round) Stops() []Machine {
	machines := []Machine{r.machine("host "+r.Name, nil, r.Target.Name)}
	for _, result := range r.Outcome.Proxmox[0].Guests.Results {
		if g := result.Guest; result.Fate != guests.Migrates {
			marks := []string{g.Name}
			if g.Config != nil {
				marks = append(marks, g.Config.UUID)
			}
			machines = append(machines, r.machine(check.GuestLabel(g.Kind, g.VMID), g, marks...))
		}
	}
	return machines
}

// machine adds what the nodes in a guest say of their machine. A nil guest stands for the host itself.
func (r *Round) machine(title string, guest *proxmox.Guest, marks ...string) Machine {
	for _, k := range r.Outcome.Kubernetes {
		for _, n := range k.Nodes {
			if n.Guest == guest {
				marks = append(marks, n.Name, n.System.MachineID)
			}
		}
	}
	for i, mark := range marks {
		marks[i], _, _ = strings.Cut(strings.ToLower(mark), ".")
	}
	slices.Sort(marks)
	return Machine{Title: title, Marks: slices.DeleteFunc(slices.Compact(marks), func(mark string) bool { return mark == "" })}
}
