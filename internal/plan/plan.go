// Package plan turns the outcome of a host's maintenance into the steps that bring
// it about, and undo it. It runs nothing.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/placement"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Step is one command.
type Step struct {
	Action, Message string
	Command         string // one line for a POSIX shell
	RunOn           string // a host; empty for anywhere
	check.Subject
}

// Programs say how a command reaches what the plan was made from. Each is a list of words.
type Programs struct {
	Exporter    string              // its name or path
	SourceFlags []string            // the exporter's
	Kubectl     map[string][]string // its flags, by Kubernetes cluster
}

// Round is what the steps for one host are made from.
type Round struct {
	Programs
	check.Options
	Outcome  *outage.Outcome // of its maintenance, which must be possible
	Findings []check.Finding // those of the outcome
	Name     string          // of the host, as --host takes it
	After    string          // the host of the round before, if there is one
	Flags    []string        // those of plan that made the outcome, but for --host
	Missing  []check.Finding // what keeps the stack from being whole already
}

// stage is some steps, and those that undo them.
type stage struct{ do, undo []Step }

type builder struct {
	Round
	host    *placement.Host
	proxmox *outage.ProxmoxOutcome
}

// Steps returns the steps of a round, in order.
func Steps(r Round) []Step {
	p := r.Outcome.Proxmox[0]
	b := &builder{Round: r, host: p.Hosts[0], proxmox: p}
	moves, drains := []stage{b.haMaintenance(), b.migrations()}, b.drains()
	emptying := slices.Concat(moves, drains)
	if b.restartsNodes() {
		emptying = slices.Concat(drains, moves)
	}
	stages := slices.Concat([]stage{b.afterOthers(), b.waitForTasks(), b.noOut()}, emptying, []stage{b.shutdowns(), b.reboot()})

	var steps []Step
	for _, s := range stages {
		steps = append(steps, s.do...)
	}
	for _, s := range slices.Backward(stages) {
		steps = append(steps, s.undo...)
	}
	return append(steps, b.anywhere("wait_whole", "Wait until the stack is whole."+b.leftAsFound(), b.waitUntilWhole()))
}

// leftAsFound names what someone else has done, and the plan therefore does not undo.
func (b *builder) leftAsFound() string {
	left := slices.Concat(b.foundCordoned(), b.foundInMaintenance(), b.foundNoOut())
	if len(left) == 0 {
		return ""
	}
	return fmt.Sprintf(" This round leaves as it found them: %s.", strings.Join(left, "; "))
}

func (b *builder) anywhere(action, message, command string) Step {
	return Step{Action: action, Message: message, Command: command, Subject: check.Subject{PVECluster: b.host.Source.Name, PVEHost: b.host.Name}}
}

func (b *builder) onHost(action, message, command string) Step {
	s := b.anywhere(action, message, command)
	s.RunOn = b.host.Name
	return s
}

// shell quotes and joins the words of a command.
func shell(lists ...[]string) string {
	all := slices.Concat(lists...)
	for i, word := range all {
		all[i] = words.Shell(word)
	}
	return strings.Join(all, " ")
}
