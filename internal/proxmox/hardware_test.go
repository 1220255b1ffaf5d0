package proxmox_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
)

func parseConfig(t *testing.T, text string) *proxmox.GuestConfig {
	t.Helper()
	config := &proxmox.GuestConfig{}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if err := config.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return config
}

func TestHardwareInEachSpelling(t *testing.T) {
	got := parseConfig(t, `
		agent: fstrim_cloned_disks=1,enabled=1
		meta: creation-qemu=10.1.2,ctime=1790000000
		startup: up=30,order=2
		scsihw: virtio-scsi-single
		scsi1: size=1.5T,file=zfs:vm-100-disk-1,replicate=no,backup=0
		scsi0: /dev/disk/by-path/pci-0000:00:17.0-ata-1,shared=1
		ide2: none,media=cdrom
		usb0: spice
		usb1: 1-2.3
		hostpci0: pcie=1,mapping=gpu
		virtiofs0: dirid=media,cache=always
		serial0: socket
		net0: virtio=BC:24:11:00:00:01,bridge=vmbr1
		net1: e1000=BC:24:11:00:00:02,bridge=vmbr1,tag=5
		cpu: flags=+aes;-pcid,cputype=EPYC
		sockets: 2
		machine: pc-q35-9.2+pve1,viommu=intel`)
	want := &proxmox.GuestConfig{Agent: true, Created: maybe.Of(1790000000), StartOrder: maybe.Of(2), Hardware: proxmox.Hardware{
		Volumes: []proxmox.Volume{
			{Key: "scsi0", Name: "/dev/disk/by-path/pci-0000:00:17.0-ata-1", Shared: true, Backup: true, Replicate: true},
			{Key: "scsi1", Storage: "zfs", Name: "vm-100-disk-1", Size: maybe.Of(3 << 39)},
		},
		Devices: []proxmox.Device{
			{Key: "hostpci0", Kind: proxmox.PCI, Mapping: "gpu"}, {Key: "usb1", Kind: proxmox.USB}, {Key: "virtiofs0", Kind: proxmox.Directory, Mapping: "media"},
		},
		Bridges: []string{"vmbr1"}, CPU: proxmox.GuestCPU{Sockets: 2, Model: "EPYC", ExtraFlags: true}, Machine: "pc-q35-9.2+pve1",
	}}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(proxmox.Network{})); diff != "" {
		t.Error(diff)
	}
}

func TestConfigKeepsNoSecret(t *testing.T) {
	config := parseConfig(t, `
		cipassword: SECRET
		sshkeys: SECRET
		args: -object secret,id=s,data=SECRET
		env: TOKEN=SECRET
		description: SECRET
		smbios1: serial=SECRET
		scsi0: ceph:vm-100-disk-0,serial=SECRET
		net0: name=SECRET,bridge=vmbr0
		amd-sev: type=SECRET`)
	if kept := fmt.Sprintf("%+v", config); strings.Contains(kept, "SECRET") {
		t.Error(kept)
	}
}

func TestBackupDisks(t *testing.T) {
	for text, want := range map[string]string{
		"scsi0: a:vm-1-disk-0\nvirtio1: a:vm-1-disk-1,backup=0\nide2: a:iso/b.iso,media=cdrom\nunused0: a:vm-1-disk-2":          "1 [virtio1]",
		"scsi0: a:vm-1-disk-0,backup=no\nefidisk0: a:vm-1-disk-1\ntpmstate0: a:vm-1-disk-2":                                     "0 [scsi0]",
		"rootfs: a:vm-1-disk-0\nmp0: a:vm-1-disk-1,mp=/a\nmp1: volume=a:vm-1-disk-2,mp=/b,backup=1\nmp2: /srv,mp=/srv,backup=1": "2 [mp0 mp2]",
	} {
		if got := fmt.Sprint(parseConfig(t, text).BackupDisks()); got != want {
			t.Errorf("%s\ngot %s, want %s", text, got, want)
		}
	}
}
