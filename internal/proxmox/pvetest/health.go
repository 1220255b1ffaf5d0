package pvetest

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Health describes Ceph, and what the hosts and the guests' agents say of themselves.
// Its zero value is healthy hosts without Ceph.
type Health struct {
	Ceph   *Ceph
	Hosts  map[string]*HostHealth
	Agents map[int][]Filesystem // by VMID; any other VM's agent is dead
	// AgentPrivilege is what the token lacks to ask an agent: VM.Monitor on PVE 8.
	AgentPrivilege string

	HostAddresses  map[string][]string // beside the one in the cluster's status
	AgentAddresses map[int][]string    // by VMID, for the agents that run
}

// HostHealth describes what is wrong with a host.
type HostHealth struct {
	NewKernel         bool // is installed, and does not run yet
	Updates           int
	CertificateExpiry int64 // of a custom certificate; 0 for none
	Stopped           []string
	NoZFS             bool
	ZFSState          string // of its pool rpool; empty for ONLINE
	ChecksumErrors    int    // on one of that pool's disks
	DataErrors        int
	ThinMetadata      float64 // the share in use; 0 for 1/32
	DiskHealth        string  // of /dev/sda; empty for PASSED
	DiskWear          int     // of /dev/nvme0n1, in percent
}

// Filesystem describes one that is mounted in a VM.
type Filesystem struct {
	Device, Mountpoint, Type string
	Total, Used              int64
}

// When the cluster's CA and each host's own certificate expire.
const (
	RootCertificateExpiry = 4_200_000_000
	OwnCertificateExpiry  = 4_100_000_000
)

// Host returns the health of the named host, to read or to change.
func (h *Health) Host(name string) *HostHealth {
	if h.Hosts == nil {
		h.Hosts = map[string]*HostHealth{}
	}
	h.Hosts[name] = cmp.Or(h.Hosts[name], &HostHealth{})
	return h.Hosts[name]
}

func (h *Health) of(name string) *HostHealth { return cmp.Or(h.Hosts[name], &HostHealth{}) }

func (h *HostHealth) certificates() map[string]int64 {
	expiries := map[string]int64{"pve-root-ca.pem": RootCertificateExpiry, "pve-ssl.pem": OwnCertificateExpiry}
	if h.CertificateExpiry != 0 {
		expiries["pveproxy-ssl.pem"] = h.CertificateExpiry
	}
	return expiries
}

func (v view) answerHealth(path string, query url.Values) (any, *refusal, bool) {
	if path == "/cluster/ceph/metadata" {
		data, refused := v.cephMetadata(query.Get("scope"))
		return data, refused, true
	}
	elements := strings.SplitN(path, "/", 4)
	if len(elements) < 4 || elements[1] != "nodes" {
		return nil, nil, false
	}
	host, rest := v.Host(elements[2]), elements[3]
	if what, ok := strings.CutPrefix(rest, "ceph/"); ok {
		data, refused := v.answerCeph(host.Name, what)
		return data, refused, true
	}
	if id, ok := strings.CutSuffix(strings.TrimPrefix(rest, "qemu/"), "/agent/get-fsinfo"); ok {
		data, refused := v.answerAgent(id)
		return data, refused, true
	}
	if id, ok := strings.CutSuffix(strings.TrimPrefix(rest, "qemu/"), "/agent/network-get-interfaces"); ok {
		data, refused := v.answerAgentAddresses(id)
		return data, refused, true
	}
	h := v.Health.of(host.Name)
	if h.NoZFS && strings.HasPrefix(rest, "disks/zfs") {
		return nil, &refusal{500, "zfsutils-linux not installed"}, true
	}
	var data any
	switch rest {
	case "time":
		data = object{"time": v.now() + host.Skew, "localtime": v.now() + host.Skew, "timezone": "UTC"}
	case "certificates/info":
		var rows []object
		for file, expiry := range h.certificates() {
			rows = append(rows, object{"filename": file, "notbefore": bootTime, "notafter": expiry})
		}
		data = rows
	case "apt/versions":
		data = h.packages()
	case "services":
		data = h.services(v.Name == "")
	case "disks/zfs":
		data = []object{{"name": "rpool", "health": cmp.Or(h.ZFSState, "ONLINE"), "size": 900 * GiB, "alloc": 200 * GiB, "free": 700 * GiB, "frag": 9, "dedup": 1}}
	case "disks/zfs/rpool":
		data = h.zfsStatus()
	case "disks/lvmthin":
		data = []object{{"vg": "pve", "lv": "data", "lv_size": 800 * GiB, "used": 90 * GiB, "metadata_size": GiB, "metadata_used": int64(cmp.Or(h.ThinMetadata, 1.0/32) * GiB)}}
	case "disks/list":
		data = []object{
			{"devpath": "/dev/sda", "type": "hdd", "health": cmp.Or(h.DiskHealth, "PASSED"), "wearout": "N/A", "osdid": -1},
			{"devpath": "/dev/nvme0n1", "type": "nvme", "health": "PASSED", "wearout": 100 - h.DiskWear, "osdid": -1},
			{"devpath": "/dev/sdb", "type": "usb", "health": "UNKNOWN", "wearout": "N/A", "osdid": -1},
		}
	}
	return data, nil, data != nil
}

func (h *HostHealth) packages() []object {
	var rows []object
	add := func(name, installed, candidate string) {
		rows = append(rows, object{"Package": name, "CurrentState": "Installed", "OldVersion": installed, "Version": candidate})
	}
	add("proxmox-ve", "9.1.0", "9.1.0")
	rows[0]["RunningKernel"] = "6.17.4-2-pve"
	add("proxmox-kernel-helper", "9.0.4", "9.0.4")
	add("proxmox-kernel-6.17", "6.17.4-2", "6.17.4-2")
	if h.NewKernel {
		add("proxmox-kernel-6.17.13-1-pve-signed", "6.17.13-1", "6.17.13-1")
	}
	add("proxmox-kernel-6.17.4-2-pve-signed", "6.17.4-2", "6.17.4-2")
	add("proxmox-kernel-6.8.12-9-pve-signed", "6.8.12-9", "6.8.12-9")
	for i := range h.Updates {
		add(fmt.Sprint("libpve-", i, "-perl"), "9.0.1", "9.0.2")
	}
	return append(rows, object{"Package": "swtpm", "CurrentState": "NotInstalled", "Version": "0.8.0"})
}

func (h *HostHealth) services(standalone bool) []object {
	rows := []object{
		{"name": "ksmtuned", "state": "dead", "active-state": "inactive", "unit-state": "disabled"},
		{"name": "systemd-timesyncd", "state": "dead", "active-state": "inactive", "unit-state": "not-found"},
	}
	for _, name := range []string{"chrony", "corosync", "postfix", "pve-cluster", "pve-ha-crm", "pve-ha-lrm", "pvedaemon", "pveproxy", "pvescheduler", "pvestatd"} {
		row := object{"name": name, "state": "running", "active-state": "active", "unit-state": "enabled"}
		if slices.Contains(h.Stopped, name) || standalone && name == "corosync" {
			row["state"], row["active-state"] = "dead", "inactive"
		}
		rows = append(rows, row)
	}
	return rows
}

func (h *HostHealth) zfsStatus() object {
	device := func(name string, checksum int, children ...object) object {
		return object{"name": name, "state": "ONLINE", "read": 0, "write": 0, "cksum": checksum, "msg": "", "leaf": digit(children == nil), "children": children}
	}
	errors := "No known data errors"
	if h.DataErrors > 0 {
		errors = fmt.Sprint(h.DataErrors, " data errors, use '-v' for a list")
	}
	mirror := device("mirror-0", 0, device("/dev/sda3", h.ChecksumErrors), device("/dev/nvme0n1p3", 0))
	return object{"name": "rpool", "state": cmp.Or(h.ZFSState, "ONLINE"), "errors": errors, "leaf": 0, "children": []object{device("rpool", 0, mirror)}}
}

func (v view) answerAgent(id string) (any, *refusal) {
	vmid, _ := strconv.Atoi(id)
	filesystems, runs := v.Health.Agents[vmid]
	switch {
	case v.Health.AgentPrivilege != "":
		return nil, &refusal{403, fmt.Sprintf("Permission check failed (/vms/%d, %s)", vmid, v.Health.AgentPrivilege)}
	case !runs:
		return nil, &refusal{500, "QEMU guest agent is not running"}
	}
	rows := []object{}
	for _, f := range filesystems {
		rows = append(rows, object{"name": f.Device, "mountpoint": f.Mountpoint, "type": f.Type, "total-bytes": f.Total, "used-bytes": f.Used, "disk": []object{}})
	}
	return object{"result": rows}, nil
}

func (c *Cluster) writeHealth(f files) {
	if c.Health.Ceph != nil {
		f.printf("ceph.conf", "[global]\n\tfsid = %s\n", UUID(0))
	}
	for i := range c.Hosts {
		expiries := c.Health.of(c.Hosts[i].Name).certificates()
		for _, name := range slices.Sorted(maps.Keys(expiries)) {
			path := "nodes/" + c.Hosts[i].Name + "/" + name
			if name == "pve-root-ca.pem" {
				path = name
			}
			if f[path] == nil {
				f.printf(path, "%s", Certificate(expiries[name]))
			}
		}
	}
}

// Certificate returns one that expires at the given time, as PEM.
func Certificate(expiry int64) []byte {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{NotBefore: time.Unix(bootTime, 0), NotAfter: time.Unix(expiry, 0)}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key) // the template is valid
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
