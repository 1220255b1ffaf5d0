package api_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/internal/stack/stacktest"
)

// withAgents has VMs from 1000 that have the agent on. Only the first one's runs.
func withAgents(guests int, filesystems ...pvetest.Filesystem) *pvetest.Cluster {
	c := pvetest.Large(1, guests)
	for i := range c.Guests {
		c.Guests[i].Config = map[string]string{"agent": "1"}
	}
	c.Health.Agents = map[int][]pvetest.Filesystem{1000: filesystems}
	return c
}

func filesystem(device, mountpoint, kind string) pvetest.Filesystem {
	return pvetest.Filesystem{Device: device, Mountpoint: mountpoint, Type: kind, Total: 100, Used: 40}
}

func TestAgentGivesEachWritableFilesystemOnce(t *testing.T) {
	t.Parallel()
	c := withAgents(5,
		filesystem("sda1", "/var/lib/bound", "ext4"), filesystem("sda1", "/", "ext4"), filesystem(`\\?\Volume{1}\`, `C:\`, "NTFS"),
		filesystem("loop0", "/snap/core/1", "squashfs"), filesystem("sr0", `D:\`, "CDFS"), pvetest.Filesystem{Device: "sdb", Mountpoint: "/unsized"},
	)
	c.Guest(1002).Lock, c.Guest(1003).State, c.Guest(1004).Config = "backup", "paused", nil
	server := pvetest.NewServer(t, c)
	e := stacktest.Start(t, stacktest.API(server, "pve00"))
	scrape := e.Scrape(t)
	scrape.Want(t, `
		guest_agent_up{vmid="1000"} 1
		guest_filesystem_usage_bytes{vmid="1000",mountpoint="/"} 40
		guest_filesystem_capacity_bytes{mountpoint="C:\\"} 100
		guest_agent_up{vmid="1001"} 0
		source_up{part="agent"} 1`)
	if agents, filesystems := scrape.Select("guest_agent_up"), scrape.Select("guest_filesystem_usage_bytes"); len(agents) != 2 || len(filesystems) != 2 {
		t.Errorf("want two of each, got %v and %v", agents.Values(), filesystems.Values())
	}
	if calls := server.Calls(); count(calls, "/1002/agent")+count(calls, "/1003/agent") > 0 || e.Log() != "" {
		t.Errorf("asked a locked or paused VM, or logged a dead agent: %v\n%s", calls, e.Log())
	}
}

func TestAgentRepliesAreCapped(t *testing.T) {
	t.Parallel()
	// The two in the middle differ only in what is replaced.
	many := []pvetest.Filesystem{filesystem("x", "/"+strings.Repeat("x", 300), "xfs"), filesystem("y", "/\x1b[2J\"\n", "xfs"), filesystem("z", "/\x07[2J\"\n", "xfs")}
	for i := range 500 {
		many = append(many, filesystem(fmt.Sprint("rbd", i), fmt.Sprint("/var/lib/kubelet/", i), "ext4"))
	}
	e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, withAgents(1, append(many, filesystem("sda", "/", "ext4"))...)), "pve00"))
	scrape := e.Scrape(t)
	scrape.Want(t, "guest_filesystem_usage_bytes{mountpoint=\"/\"} 40\n guest_filesystem_usage_bytes{mountpoint=\"/\uFFFD[2J\\\" \"} 40")
	if n := len(scrape.Select("guest_filesystem_usage_bytes")); n > 32 {
		t.Errorf("%d file systems", n)
	}
	e.WantOneLine(t, "past the limits of 32")

	for name, body := range map[string]string{
		"huge":       `{"data":{"result":[{"mountpoint":"/` + strings.Repeat("x", 1<<20) + `"}]}}`,
		"no list":    `{"data":{"result":{"error":{"desc":"guest's words"}}}}`,
		"no numbers": `{"data":{"result":[{"mountpoint":"/","total-bytes":"guest's words"}]}}`,
	} {
		server := pvetest.NewServer(t, withAgents(2, filesystem("sda", "/", "ext4")))
		breakAt(server, "", "/1001/agent/", reply(body))
		e := stacktest.Start(t, stacktest.API(server, "pve00"))
		e.Scrape(t).Want(t, "guest_agent_up{vmid=\"1001\"} 0\n guest_filesystem_usage_bytes 40\n source_up{part=\"agent\"} 1")
		if e.WantOneLine(t, "256 KiB"); strings.Contains(e.Log(), "guest's words") {
			t.Errorf("%s: the log quotes the guest", name)
		}
	}
}

func TestAgentPrivilegeOfOlderVersionsIsNeverAdvised(t *testing.T) {
	t.Parallel()
	for privilege, want := range map[string][2]string{"VM.Monitor": {"unsupported", "can also run commands"}, "VM.GuestAgent.Audit": {"permission", "PVEAuditor"}} {
		c := withAgents(2)
		c.Health.AgentPrivilege = privilege
		e := stacktest.Start(t, stacktest.API(pvetest.NewServer(t, c), "pve00"))
		e.Scrape(t).Want(t, `source_part_skipped{part="agent",reason="`+want[0]+`"} 1`+"\n guest_agent_up absent\n scrape_collector_success{collector=\"agent\"} 1")
		if e.WantOneLine(t, want[1]); strings.Contains(e.Log(), "VM.Monitor") {
			t.Errorf("the log names the privilege: %s", e.Log())
		}
	}
}
