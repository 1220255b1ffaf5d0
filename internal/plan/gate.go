package plan

import (
	"fmt"
	"slices"

	"github.com/pvestack/pvestack_exporter/internal/check"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// manyFindings is where one --accept for a check takes the place of one for each finding.
const manyFindings = 20

func (b *builder) exporter(command string, flags ...[]string) string {
	return shell([]string{b.Exporter, command}, slices.Concat(flags...), b.SourceFlags)
}

func (b *builder) afterOthers() stage {
	if b.After == "" {
		return stage{}
	}
	return stage{do: []Step{b.anywhere("gate_previous",
		fmt.Sprintf("Go on only once %s is back, and this round still holds. Pods have moved since, so where the new round differs, follow that.", b.After),
		b.waitUntilWhole()+" && "+b.exporter("plan", []string{"--host=" + b.Name}, b.Flags))}}
}

func (b *builder) waitUntilWhole() string {
	return b.exporter("report", []string{"--whole", "--wait=30m"}, acceptFlags(b.Missing, true))
}

func (b *builder) reboot() stage {
	lasting := slices.DeleteFunc(slices.Clone(b.Findings), func(f check.Finding) bool { return !f.Lasts() })
	back := b.onHost("wait_host", "Log in again, and wait for quorum.", `until pvecm status | grep 'Quorate: *Yes'; do sleep 5; done`)
	if b.host.Source.Cluster.Standalone {
		back.Message, back.Command = "Log in again, and see that it has rebooted.", "uptime"
	}
	return stage{
		do: slices.Concat(b.askCeph(), []Step{
			b.anywhere("gate", "Go on only if this says yes.", b.exporter("report", []string{"--host=" + b.Name, "--strict", "--wait=10m"}, acceptFlags(lasting, false))),
			// In the wrong terminal it does nothing.
			b.onHost("reboot", "Install its updates, if that is what this is for, and reboot.", `[ "$(hostname -s)" = `+words.Shell(b.host.Name)+" ] && reboot"),
		}),
		undo: []Step{back},
	}
}

// acceptFlags accepts the findings. Their host is named only for a question that does not name it.
func acceptFlags(findings []check.Finding, withHost bool) []string {
	counts := map[string]int{}
	for _, f := range findings {
		counts[f.Check]++
	}
	var flags []string
	for _, f := range findings {
		if !withHost {
			f.PVECluster, f.PVEHost = "", ""
		}
		if counts[f.Check] > manyFindings {
			f.Subject = check.Subject{}
		}
		if flag := "--accept=" + f.Acceptance(); !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}
