package shell

import (
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/plan"
	"github.com/pvestack/pvestack_exporter/internal/prose"
)

const (
	// bootFile keeps the ID of the boot that a round is to end. It is in root's home on the host, until the host is back.
	bootFile = "~/.pvestack-boot-id"
	bootID   = "sysctl -n kernel.random.boot_id"
	// onNewBoot fails if the boot's ID cannot be read, as can happen while the host shuts down.
	onNewBoot = `boot=$(` + bootID + `) && ! grep -qsx "$boot" ` + bootFile

	// hasNoOSD lets a command for Ceph fail on a host that is no part of it.
	hasNoOSD = ` || ! systemctl is-active --quiet "ceph-osd@*"`
)

func (w writer) waitBackups() Step {
	list := line("pvesh get %s --source active --typefilter vzdump --output-format json", "/nodes/"+w.host+"/tasks")
	return Step{
		Name: "wait_backups", Message: prose.Plain("Wait for the backups that run or are queued."),
		Command: w.limited(untilEmpty(list)),
	}
}

// untilEmpty waits until a command prints an empty JSON list.
func untilEmpty(list string) string { return until(list + ` | grep -qxF "[]"`) }

func (w writer) noOut(a plan.NoOut) Step {
	s := Step{Name: "unset_noout", Message: prose.Plain("Let Ceph rebuild the host's OSDs again.")}
	command := line("ceph osd unset-group noout %s", a.Groups)
	if a.Set {
		s = Step{Name: "set_noout", Message: prose.Plain("Keep Ceph from rebuilding the host's OSDs elsewhere.")}
		command = line("ceph osd set-group noout %s", a.Groups)
	}
	if a.Unread {
		command += hasNoOSD
	}
	s.Command = w.limited(command)
	return s
}

func (w writer) askCeph(a plan.AskCeph) Step {
	if a.Monitor {
		return Step{
			Name: "ask_ceph", Message: prose.Plain("If the host has a Ceph monitor, go on only if that can stop."),
			Command: w.limited(line(`ceph mon ok-to-stop %s || ! systemctl is-active --quiet "ceph-mon@*"`, w.host)),
		}
	}
	return Step{
		Name: "ask_ceph", Message: prose.Plain("Ceph is not read, so ask it. If the host has OSDs, go on only if they can stop."),
		Command: w.limited(line("ceph osd ok-to-stop $(ceph osd ls-tree %s)", w.host) + hasNoOSD),
	}
}

func (w writer) waitCeph() Step {
	// The line reads as in "129 pgs: 128 active+clean, 1 active+clean+scrubbing; 2 GiB data".
	const clean = `ceph pg stat | grep -E "pgs: ([0-9]+ active\+clean(\+scrubbing|\+deep|\+snaptrim(_wait)?)*(, |;))+ "`
	return Step{
		Name: "wait_ceph", Message: prose.Plain("Wait until Ceph's placement groups are clean, which the last step cannot see."),
		Command: w.limited(until(clean + hasNoOSD)),
	}
}

func (w writer) downloadUpdates() Step {
	return Step{
		Name: "download_updates", Message: prose.Plain("Download the host's updates, while everything still runs."),
		Command: w.limited("apt-get update && apt-get dist-upgrade --yes --download-only"),
	}
}

// isEmpty prints each guest that runs on the host, but for some, and fails if there is one.
func isEmpty(but []int) string {
	check := `guests=$(qm list && pct list) && ! echo "$guests" | grep " running "`
	if len(but) > 0 {
		check += ` | grep -Ev "^ *(` + joinVMIDs(but, "|") + `) "`
	}
	return check
}

// upgrade runs apt-get as a unit of its own, so that neither a dropped session nor the timeout stops dpkg halfway.
func (w writer) upgrade(a plan.Upgrade) Step {
	const unit = "pvestack-upgrade"
	install := "systemd-run --unit=" + unit + " --wait --collect --setenv=DEBIAN_FRONTEND=noninteractive" +
		" apt-get dist-upgrade --yes -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold"
	return Step{
		Name: "upgrade",
		Message: prose.Format("Install the updates, if no guest runs here. Config files that you have changed are kept. " +
			"The log is in `journalctl -u " + unit + "`."),
		Command: w.limited("while systemctl is-active --quiet "+unit+"; do sleep 5; done", isEmpty(a.Leaves)+" && "+install),
	}
}

func (w writer) noteBoot() Step {
	return Step{
		Name: "note_boot", Message: prose.Plain("Note the present boot, to tell it from the next."),
		Command: w.limited(bootID + " > " + bootFile),
	}
}

// reboot fails in the wrong terminal, and does nothing once the host is shutting down or has booted again.
func (w writer) reboot(a plan.Reboot) Step {
	return Step{
		Name: "reboot", Message: prose.Plain("Reboot, if no guest runs here."),
		Command: w.limited(
			line(`[ "$(hostname -s)" = %s ] || exit`, w.host),
			onNewBoot+" && exit",
			"systemctl is-system-running | grep -x stopping && exit",
			isEmpty(a.Leaves)+" && reboot",
		),
	}
}

func (w writer) waitBoot() Step {
	return Step{
		Name: "wait_boot", Message: prose.Plain("Log in again, and wait for the new boot. If the session drops, log in once more."),
		Command: w.limited(until(onNewBoot)),
	}
}

func (w writer) waitHost(a plan.WaitHost) Step {
	// The state is "starting" until the guests that start at boot have, and "stopping" once a reboot is queued.
	conditions := []string{`systemctl is-system-running | grep -Ex "running|degraded"`, "systemctl is-active --quiet pveproxy"}
	message := "Wait for its services."
	if a.HasHA {
		conditions = append(conditions, "systemctl is-active --quiet pve-ha-lrm")
	}
	if a.InCluster {
		conditions = append(conditions, `pvecm status | grep "Quorate: *Yes"`)
		message = "Wait for its services, and for quorum."
	}
	return Step{
		Name: "wait_host", Message: prose.Plain(message),
		Command: w.limited(until(strings.Join(conditions, " && ")), "rm -f "+bootFile),
	}
}
