package check

import (
	"fmt"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/outage/guests"
	"github.com/pvestack/pvestack_exporter/internal/prose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

// Why returns a clause about a guest that does not move, such as "it uses the host's device usb0",
// and the sentences that say what would clear that. The remedy may be empty.
func Why(source *proxmox.Snapshot, r *guests.Result) (why, remedy prose.Text) {
	b := r.Obstacle
	g := r.Guest
	if b.Partner != nil {
		g = b.Partner
	}
	why, remedy = obstacle{b, source, g}.words()
	switch {
	case b.Partner != nil:
		why = say("HA keeps it with %s, which cannot move: %s", b.Partner.SID(), why)
	case b.Also != nil:
		second, secondRemedy := obstacle{b.Also, source, g}.words()
		why = say("%s, and %s", why, second)
		remedy = prose.Sentences(remedy, secondRemedy)
	case len(b.BetterHosts) > 0:
		verb := "would"
		if r.Fate == guests.Unknown {
			verb = "may"
		}
		why = say("HA %s send it to %s, but %s", verb, peer(source, b.Host), why)
		remedy = say("Restrict it to %s with a strict HA rule.", peers(source, b.BetterHosts))
	}
	return why, remedy
}

type obstacle struct {
	*guests.Obstacle
	source *proxmox.Snapshot
	guest  *proxmox.Guest
}

func (b obstacle) words() (why, remedy prose.Text) {
	switch b.Code.Reason() {
	case "":
		return b.unknown(), nil
	case guests.CPU, guests.Network, guests.Device:
		return b.hardware()
	case guests.Storage:
		return b.storage()
	case guests.LocalDisk:
		return b.localDisk()
	}
	return b.cluster()
}

func (b obstacle) target() prose.Text { return peer(b.source, b.Host) }

func (b obstacle) rule() string {
	if b.Rule.IsGroup {
		return "group " + b.Rule.ID
	}
	return "rule " + b.Rule.ID
}

func (b obstacle) device() string {
	switch d := b.Device; d.Kind {
	case proxmox.PCI, proxmox.USB:
		return strings.ToUpper(string(d.Kind)) + " device " + d.Key
	case proxmox.Directory:
		return "directory " + d.Key
	case proxmox.HostGraphics:
		return "VirGL display"
	}
	return "device " + b.Device.Key
}

func (b obstacle) volume() string {
	switch v := b.Volume; {
	case v.Key == "hookscript":
		return "hookscript"
	case v.Key == "cicustom":
		return "cloud-init file"
	case v.Current && v.CDROM && !v.CloudInit():
		return "CD drive " + v.Key
	case v.Current:
		return "disk " + v.Key
	case v.InSnapshot:
		return "snapshot's volume " + v.ID()
	}
	return "pending volume " + b.Volume.ID()
}

func (b obstacle) unworded() prose.Text { panic(fmt.Sprintf("no words for obstacle %d", b.Code)) }

func (b obstacle) unknown() prose.Text {
	switch b.Code {
	case guests.StateUnknown:
		return say("a host's state is unknown")
	case guests.HAUnread:
		return say("the status of HA has not been read")
	case guests.HARulesUnread:
		return say("HA's rules have not been read")
	case guests.ConfigUnread:
		return say("its config has not been read")
	case guests.StorageUnknown:
		return say("the storage %s of its %s is not known", b.Volume.Storage, b.volume())
	case guests.ReplicationUnread:
		return say("its %s is on the local storage %s, and the replication jobs have not been read", b.volume(), b.Volume.Storage)
	case guests.MappingUnread:
		return say("the mapping %s of its %s has not been read", b.Device.Mapping, b.device())
	case guests.MemoryUnknown:
		return say("its memory is unknown")
	case guests.FreeMemoryUnknown:
		return say("the free memory of %s is unknown", b.target())
	case guests.DependsOnLoad:
		return say("whether its HA rules leave it a host depends on the load at that moment")
	case guests.DependsOnHAVersion:
		return say("whether HA chooses a host on which it can run depends on the exact version of HA")
	case guests.RulesNeverSettle:
		return say("HA's rules keep moving it")
	}
	return b.unworded()
}

// cluster words what is wrong with HA, the cluster or the room in it.
func (b obstacle) cluster() (why, remedy prose.Text) {
	switch b.Code {
	case guests.OnlyHost:
		return say("there is no other host"), nil
	case guests.NotManaged:
		return say("HA does not restart it"), say("Migrate it first, or let HA keep it started.")
	case guests.AskedToStop:
		return say("HA is asked to stop it"), say("Set its HA state to started.")
	case guests.InErrorState:
		return say("HA has given up on it, and it is in state error"), say("Fix the cause, then set its HA state to disabled, and to started again.")
	case guests.Frozen:
		return say("HA has frozen it"), say("Wait until pve-ha-lrm runs on its host again.")
	case guests.Disarmed:
		return say("HA is disarmed"), say("Arm it with: `ha-manager crm-command arm-ha`")
	case guests.AgentStopped:
		return say("HA would send it to %s, where pve-ha-lrm does not run, and it would freeze there", b.target()),
			say("On %s, run: `systemctl start pve-ha-lrm`", b.target())
	case guests.NoQuorum:
		return say("the cluster has no quorum, so no guest can move or start"), say("Bring back the hosts that are away, or add a QDevice.")
	case guests.Locked:
		return say("it has the lock %s", b.Name), say("Wait for the task that holds the lock to end, or unlock the guest if there is none.")
	case guests.NoUsableHost:
		return say("no other host is online and out of maintenance"), say("Bring another host back, or end its maintenance.")
	case guests.TargetUnusable:
		return say("the target is not another host that is online and out of maintenance"), say("Choose another host.")
	case guests.LacksMemory:
		return say("it needs %s, and %s has %s left", bytes(b.Need), b.target(), bytes(b.Have)), say("Free memory there.")
	case guests.RuleAllowsNoHost:
		return say("its strict HA %s allows only %s", b.rule(), peers(b.source, b.Hosts)), say("Add a host to the %s.", b.rule())
	case guests.RuleKeepsApart:
		return say("the HA %s keeps it from every host that it could go to", b.rule()),
			say("Disable the %s while the host is away, or add a host.", b.rule())
	case guests.PartnerOnTarget:
		return say("an HA rule keeps it apart from %s on %s", b.Name, b.target()), say("Choose another host.")
	case guests.RuleMovesItAway:
		return say("its HA %s would move it off %s again", b.rule(), b.target()), say("Change the %s first.", b.rule())
	}
	return b.unworded(), nil
}

func (b obstacle) hardware() (why, remedy prose.Text) {
	commonCPU := say("Give it a CPU type that all hosts support, and restart it.")
	switch b.Code {
	case guests.TooFewCPUs:
		return say("it has %v CPUs, and %s only %v", b.Need, b.target(), b.Have), say("Give it fewer cores, and restart it.")
	case guests.LacksCPUFlag:
		return say("its CPU type %s needs the flag %s, which %s lacks", b.guest.Config.CPU.Model, b.Name, b.target()), commonCPU
	case guests.OtherCPUVendor:
		return say("its CPU type is %s, and %s has a processor of another vendor", b.guest.Config.CPU.Model, b.target()), commonCPU
	case guests.LacksBridge:
		return say("%s has no bridge %s", b.target(), b.Name), say("Create the bridge there.")
	case guests.VNCClipboard:
		return say("its VNC clipboard cannot migrate live"),
			say("Turn that clipboard off, or set a machine version of 10.1 or later, and restart the VM.")
	case guests.EncryptedMemory:
		return say("its memory is encrypted (%s)", b.Device.Key), say("Shut it down, and migrate it offline.")
	case guests.HostDevice:
		return say("it uses the host's %s", b.device()), say("Remove the device from it.")
	case guests.DeviceCannotMove:
		return say("its %s cannot migrate live", b.device()), say("Remove the device from it, or shut it down and migrate it offline.")
	case guests.DeviceNotMapped:
		return say("its %s is not mapped on %s", b.device(), b.target()), say("Add that host to the mapping %s.", b.Device.Mapping)
	case guests.HostCDDrive:
		return say("its %s is the host's own drive", b.volume()), b.eject()
	}
	return b.unworded(), nil
}

func (b obstacle) eject() prose.Text {
	if b.Volume.InSnapshot {
		return say("Eject it, and delete the snapshots that have it.")
	}
	return say("Eject it.")
}

func (b obstacle) storage() (why, remedy prose.Text) {
	if b.Code == guests.StorageFull {
		return say("%s on %s has no room for its disks", b.Name, b.target()), say("Free space there.")
	}
	where := say("its %s is on %s", b.volume(), b.Volume.Storage)
	switch b.Code {
	case guests.StorageDisabled:
		return say("%s, which is disabled", where), say("Enable the storage, or remove the volume.")
	case guests.StorageNotOnHost:
		return say("%s, which %s does not have", where, b.target()), say("Move the volume to a storage that both hosts have.")
	case guests.StorageInactive:
		return say("%s, which is not active on %s", where, b.target()), say("On that host, check: `pvesm status`")
	case guests.StorageContent:
		return say("%s, which lacks the content type %s", where, b.Name), say("Add that content type to the storage.")
	}
	return b.unworded(), nil
}

func (b obstacle) localDisk() (why, remedy prose.Text) {
	moveIt := say("Move the disk to shared storage.")
	switch b.Code {
	case guests.HostPath:
		return say("its %s is the host's %s", b.volume(), b.Volume.Name), say("If every host has the same data there, add shared=1 to it.")
	case guests.LocalImage:
		return say("its %s is an image on the local storage %s", b.volume(), b.Volume.Storage), b.eject()
	case guests.ForeignVolume:
		return say("its local %s belongs to another VMID, as a CSI volume does, so Proxmox cannot migrate it", b.volume()),
			say("To keep it running, move that volume to shared storage.")
	case guests.LinkedClone:
		return say("its %s is a linked clone on the local storage %s", b.volume(), b.Volume.Storage), moveIt
	case guests.HasLinkedClones:
		return say("its local %s has linked clones", b.volume()), say("Make full copies of its linked clones.")
	case guests.CannotCopy:
		return say("its %s is on %s, from which Proxmox cannot copy", b.volume(), b.Volume.Storage), moveIt
	case guests.LocalSnapshot:
		return say("its %s has a snapshot on the local storage %s", b.volume(), b.Volume.Storage), say("Delete its snapshots.")
	case guests.NeedsCopy:
		return say("its %s is on the local storage %s", b.volume(), b.Volume.Storage),
			say("Move the disk to shared storage, or plan on the command line with `--copy-disks`.")
	case guests.NoReplica:
		return say("its %s is on the local storage %s, and %s has no replica", b.volume(), b.Volume.Storage, b.target()),
			say("Move the disk to shared storage, or replicate it to every host that HA may choose.")
	case guests.NeverReplicated:
		return say("its replication to %s has never finished", b.target()), say("On its host, check: `pvesr status`")
	case guests.ReplicationEnding:
		return say("its replication to %s is being removed", b.target()), say("Wait until the job is gone.")
	case guests.NotReplicatedTo:
		return say("it is replicated to %s, but not to %s", peer(b.source, b.Name), b.target()), say("Replicate it to that host too.")
	}
	return b.unworded(), nil
}
