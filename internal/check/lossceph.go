package check

import (
	"fmt"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage"
	"github.com/pvestack/pvestack_exporter/internal/outage/ceph"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

func cephStops(r *run, c outage.CephStops) (message, fix prose.Text) {
	clause, fix := CephReason(c.Reason)
	return say("Ceph cannot spare %s: %s.", r.hostNames(c.Proxmox.Hosts), clause), fix
}

func cephStaysDegraded(r *run, c outage.CephStaysDegraded) (message, fix prose.Text) {
	clause, fix := CephReason(c.Flag)
	return say("Ceph would stay degraded after %s is back: %s.", r.hostNames(c.Proxmox.Hosts), clause), fix
}

func cephUnknown(r *run, c outage.CephUnknown) (message, fix prose.Text) {
	p := c.Proxmox
	clause := say("it is not read, and %s %s down", peers(p.Source, p.Absent), isOrAre(len(p.Absent)))
	fix = gapWording(outage.GapCeph).fix
	if c.Reason != nil {
		clause, fix = CephReason(c.Reason)
	}
	return say("Whether Ceph can spare %s is not known: %s.", r.hostNames(p.Hosts), clause), fix
}

// CephReason returns a clause that says what is wrong, and a sentence that says what would clear it.
func CephReason(reason ceph.Reason) (clause, fix prose.Text) {
	switch c := reason.(type) {
	case ceph.Paused:
		return say("Ceph serves no I/O as it is, because of the flag %s", words.Join(c.Flags, "and")), unpauseCeph(c.Flags)
	case ceph.FlagSet:
		return cephFlag(c)
	case ceph.GroupsNotReady:
		return groupsNotReady(c), say("Bring back any OSD that is down, and wait until all are active+clean in: `ceph pg stat`")
	case ceph.MonitorsMinority:
		fix = say("Run this on hosts that have no monitor, until a majority would be left: `pveceph mon create`")
		if len(c.OutOfQuorum) > 0 {
			fix = say("Bring back %s first.", words.Join(c.OutOfQuorum, "and"))
		}
		return say("%d of Ceph's %s would be left, which is no majority", c.Left, words.Plural(c.Total, "monitor")), fix
	case ceph.PoolBelowMinSize:
		return say("Ceph pool %s can be left with %d of %d copies, below its min_size of %d", c.Pool.Name, c.Left, c.Pool.Size, c.Pool.MinSize), poolFix(c)
	case ceph.NoStandby:
		return say("CephFS would have no standby to take over from %s", words.Join(c.Daemons, "and")), say("Run this on another host: `pveceph mds create`")
	case ceph.LayoutUnread:
		clause = say("Ceph's OSDs, monitors and pools cannot be read")
		if c.Failure != nil {
			clause = say("%s (%s)", clause, c.Failure.Cause)
		}
		return clause, say("Check that a manager runs, with: `ceph status`")
	case ceph.NoManager:
		return say("no Ceph manager reports the state of the placement groups"), say("Start one on a host that has it, with: `systemctl start ceph-mgr.target`")
	case ceph.NoPools:
		return say("Proxmox lists no Ceph pool, though every working Ceph has one"), say("Compare that with: `ceph osd pool ls`")
	case ceph.RuleNotUnderstood:
		command := "ceph osd ok-to-stop " + strings.Trim(fmt.Sprint(c.OSDs), "[]")
		return say("the CRUSH rule of Ceph pool %s is not understood", c.Pool), say("Ask Ceph itself: %s", prose.Command(command))
	case ceph.FlagNotUnderstood:
		return say("Ceph has the flag %s, whose effect is not known", c.Flag), say("Look it up, and unset it if it is not needed: `ceph osd unset %s`", c.Flag)
	case ceph.DaemonsElsewhere:
		return say("Ceph would depend on %s, which no online host of the cluster is known to run", words.Join(c.Daemons, "and")),
			say("Bring back any host that is down, or find out where that runs with: `ceph node ls`")
	}
	panic(fmt.Sprintf("no words for %T", reason))
}

func unpauseCeph(flags []string) prose.Text {
	if flags[0] == "full" {
		return say("Free space in Ceph. To see how full it is: `ceph df`")
	}
	return say("Once whoever paused it is done, run: `ceph osd unpause`")
}

func cephFlag(c ceph.FlagSet) (clause, fix prose.Text) {
	effect := map[proxmox.CephFlagEffect]string{
		proxmox.FlagHidesDownOSDs: "an OSD that stops is never marked down, and I/O hangs",
		proxmox.FlagKeepsOSDsDown: "an OSD that starts again does not rejoin",
		proxmox.FlagStopsRecovery: "an OSD that was away may not catch up",
	}[proxmox.EffectOfCephFlag(c.Flag)]
	if c.On == "" {
		return say("the flag %s is set, so %s", c.Flag, effect), say("Unset it first: `ceph osd unset %s`", c.Flag)
	}
	return say("the flag %s is set for %s, so %s", c.Flag, c.On, effect), say("Unset it first: `ceph osd unset-group %s %s`", c.Flag, c.On)
}

func groupsNotReady(c ceph.GroupsNotReady) prose.Text {
	want := "active"
	if c.NeedClean {
		want = "clean"
	}
	count := 0
	var states []string
	for _, g := range c.Groups {
		count += g.Count
		states = append(states, fmt.Sprint(g.Count, " ", g.State))
	}
	return say("%d of Ceph's %s %s not %s (%s)", count, words.Plural(c.Total, "placement group"), isOrAre(count), want, words.Join(states, "and"))
}

// poolFix never advises a lower min_size, which risks the data.
func poolFix(c ceph.PoolBelowMinSize) prose.Text {
	switch name := c.Pool.Name; {
	case c.Pool.Size <= c.Pool.MinSize:
		return say("Give pool %s a size above its min_size, so that it has a copy to spare.", name)
	case c.CopiesShareHost:
		return say("Give pool %s a CRUSH rule that puts each copy on another host; see its rule with: `ceph osd pool get %s crush_rule`", name, name)
	}
	return say("Stop one host at a time, with all other OSDs up.")
}
