package api

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// The guest writes the reply, so it gets no say in how much of it is kept.
const (
	maxAgentReply  = 256 << 10
	maxFilesystems = 32
	maxMountpoint  = 256 // bytes
)

// A dead agent holds one of the host's three workers for 3 s, so it sits out one
// more round after each failure, up to this many.
const maxAgentRest = 5

type agent struct {
	proxmox.Agent
	failures, rest int
	unparsed       bool // its last reply was skipped
}

func agentPart() *guestPart[agent] {
	return &guestPart[agent]{
		Name: proxmox.PartAgent, Optional: true, Every: 10 * time.Minute, Lane: poll.Slow,
		// A backup, which holds the lock, needs the agent's one socket. A VM whose config has
		// not arrived is asked too, or a command that reads only once would ask none.
		When: func(_ *proxmox.Cluster, g *proxmox.Guest) bool {
			return g.Kind == proxmox.QEMU && g.State == proxmox.Running && g.Lock == "" && (g.Config == nil || g.Config.Agent)
		},
		Fetch: getAgent,
		Apply: func(g *proxmox.Guest, a agent) {
			if g.Config != nil && g.Config.Agent && g.State == proxmox.Running {
				g.Agent = a.Agent
			}
		},
	}
}

// getAgent fails only for faults of the host. What a guest does must not take the part down.
func getAgent(ctx context.Context, q request, last agent) (agent, error) {
	if last.rest > 0 {
		last.rest--
		*q.incomplete = last.unparsed
		return last, nil
	}
	var rows []filesystemRow
	path := q.guestPath("/agent/get-fsinfo")
	err := q.get(ctx, path, func(body io.Reader) (err error) {
		rows, err = decodeFilesystems(body)
		return err
	})
	down := agent{Agent: proxmox.Agent{Up: maybe.No}, failures: last.failures + 1, rest: min(last.failures, maxAgentRest)}
	switch {
	case err == nil:
		filesystems, dropped := filesystemsOf(rows)
		if dropped > 0 {
			q.skip(fmt.Sprint(q.guest.VMID), path, fmt.Errorf("%s past the limits of %d for a VM and %d bytes for a mount point",
				words.Plural(dropped, "file system"), maxFilesystems, maxMountpoint))
		}
		return agent{Agent: proxmox.Agent{Up: maybe.Yes, Filesystems: filesystems, Addresses: getAgentAddresses(ctx, q)}}, nil
	case health.Status(err) == http.StatusInternalServerError: // its text can be the guest's
		return down, nil
	case health.Status(err) == http.StatusForbidden && strings.Contains(err.Error(), "VM.Monitor"):
		q.reader.tracker.Warn(q.part, "The agent collector needs PVE 9. Older versions give the agent's answers only with a privilege that can also run commands in the guests")
		return agent{}, errUnsupported
	case health.Status(err) == 0 && slices.Contains([]health.Reason{health.TooLarge, health.Malformed}, health.Explain(err).Reason):
		q.skip(fmt.Sprint(q.guest.VMID), path,
			fmt.Errorf("the agent's reply is no list of file systems, or is larger than %d KiB", maxAgentReply>>10))
		down.unparsed = true
		return down, nil
	}
	return agent{}, err
}

type filesystemRow struct {
	Device     loose.Text   `json:"name"`
	Mountpoint loose.Text   `json:"mountpoint"`
	Type       loose.Text   `json:"type"`
	Total      loose.Number `json:"total-bytes"`
	Used       loose.Number `json:"used-bytes"`
}

func decodeFilesystems(body io.Reader) ([]filesystemRow, error) {
	var reply struct {
		Data struct {
			Result []filesystemRow `json:"result"`
		} `json:"data"`
	}
	err := json.NewDecoder(textfile.Limit(body, maxAgentReply)).Decode(&reply)
	return reply.Data.Result, rest.ExplainJSON(err)
}

// filesystemsOf keeps each device once, and counts those that it drops for a limit.
// Short mount points win, since the long ones are bind mounts and pods' volumes.
func filesystemsOf(rows []filesystemRow) (filesystems []proxmox.Filesystem, dropped int) {
	images := []string{"cdfs", "cramfs", "erofs", "iso9660", "squashfs", "udf"} // read-only, and so always full
	slices.SortStableFunc(rows, func(a, b filesystemRow) int {
		return cmp.Or(cmp.Compare(len(a.Mountpoint), len(b.Mountpoint)), cmp.Compare(a.Mountpoint, b.Mountpoint))
	})
	devices := map[loose.Text]bool{}
	for _, row := range rows {
		sized := row.Total.Value() > 0 && row.Used.Known() && row.Used.Value() >= 0
		if !sized || row.Mountpoint == "" || devices[row.Device] || slices.Contains(images, strings.ToLower(string(row.Type))) {
			continue
		}
		devices[row.Device] = row.Device != ""
		mountpoint := words.Printable(string(row.Mountpoint))
		if len(filesystems) == maxFilesystems || len(mountpoint) > maxMountpoint {
			dropped++
			continue
		}
		filesystems = append(filesystems, proxmox.Filesystem{Mountpoint: mountpoint, Total: row.Total.Value(), Used: row.Used.Value()})
	}
	return byName(filesystems, func(f proxmox.Filesystem) string { return f.Mountpoint }), dropped
}
