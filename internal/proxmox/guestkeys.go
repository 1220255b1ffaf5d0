package proxmox

import (
	"regexp"
	"slices"
	"strings"
)

// harmlessKeys are the keys of a guest's config, without their numbers, that ask nothing of a
// host, or that Set and ParseVolume understand. They are those of qemu-server 9.1 and pve-container 6.1.
const harmlessKeys = " acpi allow-ksm arch audio autostart bios boot bootdisk cipassword citype ciupgrade ciuser cloudinit cmode console" +
	" cpuunits debug description digest efidisk entrypoint env features freeze hotplug ide ipconfig keephugepages keyboard kvm" +
	" localtime migrate_downtime migrate_speed mp nameserver ostype parallel parent reboot rootfs running-nets-host-mtu runningcpu" +
	" runningmachine sata scsi scsihw searchdomain serial shares smp snapstate snaptime spice_enhancements sshkeys startdate swap" +
	" tablet tdf timezone tpmstate tty unprivileged unused usb virtio vmgenid vmstate vmstatestorage watchdog "

// harmlessRawKeys start the raw LXC keys that name nothing on the host.
const harmlessRawKeys = "lxc.apparmor. lxc.arch lxc.autodev lxc.cap. lxc.cgroup lxc.environment lxc.group lxc.idmap lxc.init. lxc.kmsg" +
	" lxc.log.level lxc.mount.auto lxc.prlimit. lxc.pty.max lxc.signal. lxc.start. lxc.sysctl. lxc.tty.max lxc.uts.name"

// keyForm leaves out comments, and lines that are no setting. Those could hold a secret.
var keyForm = regexp.MustCompile(`^[a-z][\w.-]{0,39}$`)

// maxUncheckedKeys bounds what one config can make the exporter keep.
const maxUncheckedKeys = 20

// noteUnchecked keeps a key that may ask something of the host, which we cannot check.
func (h *Hardware) noteUnchecked(key, value string) {
	if value != "" && !asksNothingOfHost(key, value) && keyForm.MatchString(key) && len(h.UncheckedKeys) < maxUncheckedKeys {
		h.UncheckedKeys = put(h.UncheckedKeys, strings.Clone(key), func(name string) string { return name })
	}
}

func asksNothingOfHost(key, value string) bool {
	switch keyName(key) {
	case "numa":
		return property(value, "hostnodes") == ""
	case "rng":
		return mainProperty(value, "source") != "/dev/hwrng"
	case "lxc.mount.entry":
		// Every host has these, and people mount them for Kubernetes and VPNs.
		source, _, _ := strings.Cut(value, " ")
		return !strings.HasPrefix(source, "/") || slices.Contains([]string{"/dev/kmsg", "/dev/net", "/dev/net/tun", "/dev/fuse"}, source)
	}
	for prefix := range strings.FieldsSeq(harmlessRawKeys) {
		if strings.HasPrefix(key, prefix) {
			return true
		}
	}
	return strings.Contains(harmlessKeys, " "+keyName(key)+" ")
}

// addSnippets takes a hookscript, or the files of cicustom, such as "user=nas:snippets/a.yml,meta=...".
func (h *Hardware) addSnippets(key, value string) {
	for item := range strings.SplitSeq(value, ",") {
		storage, name, ok := strings.Cut(item[strings.IndexByte(item, '=')+1:], ":")
		if ok && len(h.Snippets) < maxUncheckedKeys {
			snippet := Volume{Key: strings.Clone(key), Storage: strings.Clone(strings.TrimSpace(storage)), Name: strings.Clone(name)}
			h.Snippets = put(h.Snippets, snippet, func(v Volume) string { return v.ID() })
		}
	}
}
