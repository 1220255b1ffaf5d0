package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func (p Programs) exporter(command string, flags ...[]string) string {
	return join([]string{p.Exporter, command}, slices.Concat(flags...), p.SourceFlags)
}

// planFlags returns the flags that make another run of plan work as this one did, but for --host and --output.
func planFlags(o plan.Options) []string {
	flags := flagsOf("--accept", o.Accept)
	for flag, given := range map[string]bool{"--strict": o.Strict, "--copy-disks": o.CopyDisks, "--upgrade": o.Upgrade} {
		if given {
			flags = append(flags, flag)
		}
	}
	if cmp.Or(o.TimeoutFactor, 1) != 1 {
		flags = append(flags, fmt.Sprint("--timeout-factor=", o.TimeoutFactor))
	}
	slices.Sort(flags)
	return flags
}

func (w writer) wait() string { return "--wait=" + duration(w.timeout) }

func (w writer) replan(a plan.Replan) Step {
	whole := w.programs.exporter("report", []string{"--whole", w.wait()}, flagsOf("--accept", a.Missing.Keys))
	return Step{
		Name: "gate_previous",
		Message: prose.Format("Go on only once %s is back, and this round still holds. "+
			"Pods have moved since, so where the new round differs, follow that.", a.After),
		Command: whole + " && " + w.programs.exporter("plan", []string{"--host=" + w.round.Name}, planFlags(w.plan.Options)),
	}
}

func (w writer) gate(a plan.Gate) Step {
	guests := cmp.Or(joinVMIDs(a.OnlyGuests, ","), "none")
	flags := []string{"--host=" + w.round.Name, "--strict", w.wait(), "--only-guests=" + guests}
	return Step{
		Name:    "gate",
		Message: prose.Plain("Go on only if this says yes. It asks again whether the host can go, and ignores only what this round has listed."),
		Command: w.programs.exporter("report", flags, flagsOf("--accept", a.Accept)),
	}
}

func joinVMIDs(vmids []int, separator string) string {
	texts := make([]string, len(vmids))
	for i, vmid := range vmids {
		texts[i] = strconv.Itoa(vmid)
	}
	return strings.Join(texts, separator)
}

func (w writer) waitWhole(a plan.WaitWhole) Step {
	booted := "--booted-after=" + w.round.Name + "=" + a.BootedAfter.UTC().Format(time.RFC3339)
	return Step{
		Name: "wait_whole",
		Message: prose.Sentences(prose.Plain("Wait until the stack is whole, with the host on its new boot."),
			ignored(a.Missing), w.differences(a.Differences)),
		Command: w.programs.exporter("report", []string{"--whole", w.wait(), booted}, flagsOf("--accept", a.Missing.Keys)),
	}
}

// ignored says which checks a wait leaves out more widely than by the things that are missing.
func ignored(m plan.Missing) prose.Text {
	if len(m.Widened) == 0 {
		return nil
	}
	checks := prose.Join(m.Widened, "and", func(kind outage.Kind) prose.Text { return prose.Plain(string(kind)) })
	return prose.Format("More than %d things are missing already, so this step does not wait for new findings of %s.", plan.MaxMissing, checks)
}

// differences names what is not as it was, and what someone else has done, which the round therefore does not undo.
func (w writer) differences(d plan.Differences) prose.Text {
	var sentences []prose.Text
	if len(d.StartAtBoot) > 0 {
		sentences = append(sentences, prose.Format("The boot starts %s, stopped now.", prose.Join(d.StartAtBoot, "and", w.guestName)))
	}
	if len(d.Interrupted) > 0 {
		sentences = append(sentences, prose.Format("The memory of %s, paused now, is lost.", prose.Join(d.Interrupted, "and", w.guestName)))
	}
	if d.PodsMoved {
		sentences = append(sentences, prose.Plain("Pods that have found another node stay there."))
	}
	var found []string
	for _, nodes := range d.Cordoned {
		found = append(found, words.Join(nodes.Names, "and")+" cordoned")
	}
	if d.InMaintenance {
		found = append(found, "the host in HA maintenance")
	}
	if d.NoOut {
		found = append(found, "noout set")
	}
	if len(found) > 0 {
		sentences = append(sentences, prose.Format("This round leaves as it found them: %s.", strings.Join(found, "; ")))
	}
	return prose.Sentences(sentences...)
}
