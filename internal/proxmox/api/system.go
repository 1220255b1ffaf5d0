package api

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func systemParts() table {
	return table{
		host: []declaration[proxmox.Host]{
			certificatesPart(), clockPart(), zfsPart(), thinPoolsPart(), servicesPart(), packagesPart(), disksPart(),
		},
		guest: []declaration[proxmox.Guest]{agentPart()},
	}
}

// byName sorts the items and drops repeats, which would be repeated series.
func byName[T any](items []T, name func(T) string) []T {
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return slices.CompactFunc(items, func(a, b T) bool { return name(a) == name(b) })
}

func certificatesPart() *hostPart[[]proxmox.Certificate] {
	return &hostPart[[]proxmox.Certificate]{
		Name: proxmox.PartCertificates, Optional: true, Every: time.Hour,
		Fetch: getCertificates,
		Apply: func(h *proxmox.Host, c []proxmox.Certificate) { h.System.Certificates = c },
	}
}

func getCertificates(ctx context.Context, q request, _ []proxmox.Certificate) ([]proxmox.Certificate, error) {
	type row struct {
		File   loose.Text   `json:"filename"`
		Expiry loose.Number `json:"notafter"`
	}
	var certificates []proxmox.Certificate
	err := getRows(ctx, q, q.hostPath("/certificates/info"), func(r *row) error {
		if r.File == "" || !r.Expiry.Known() {
			return errors.New("a certificate has no file or no end")
		}
		certificates = append(certificates, proxmox.Certificate{File: string(r.File), Expiry: r.Expiry.Value()})
		return nil
	})
	return byName(certificates, func(c proxmox.Certificate) string { return c.File }), err
}

func clockPart() *hostPart[maybe.Float] {
	return &hostPart[maybe.Float]{
		Name: proxmox.PartClock, Optional: true, Every: 5 * time.Minute,
		Fetch: getClockOffset,
		Apply: func(h *proxmox.Host, offset maybe.Float) { h.System.ClockOffset = offset },
	}
}

// getClockOffset returns the smallest offset that fits the reply. The host gives whole
// seconds, from some moment of the call, so a slow call cannot pass for an offset.
func getClockOffset(ctx context.Context, q request, _ maybe.Float) (maybe.Float, error) {
	before := maybe.Unix(q.reader.options.Now()).Value()
	clock, err := getObject[struct {
		Time loose.Number `json:"time"`
	}](ctx, q.endpoint, q.hostPath("/time"))
	after := maybe.Unix(q.reader.options.Now()).Value()
	least, most := clock.Time.Value()-after, clock.Time.Value()+1-before
	return maybe.Of(max(least, min(0, most))).If(clock.Time.Known()), err
}

func servicesPart() *hostPart[[]proxmox.Service] {
	return &hostPart[[]proxmox.Service]{
		Name: proxmox.PartServices, Optional: true, Every: 5 * time.Minute, Lane: poll.Slow,
		Fetch: getServices,
		Apply: func(h *proxmox.Host, s []proxmox.Service) { h.System.Services = s },
	}
}

func getServices(ctx context.Context, q request, _ []proxmox.Service) ([]proxmox.Service, error) {
	needed := []loose.Text{
		"chrony", "lxcfs", "pve-cluster", "pve-firewall", "pve-ha-crm", "pve-ha-lrm", "pvedaemon",
		"pveproxy", "pvescheduler", "pvestatd", "qmeventd", "sshd", "systemd-timesyncd",
	}
	if !q.cluster.Standalone {
		needed = append(needed, "corosync")
	}
	unused := []loose.Text{"not-found", "disabled", "masked", "masked-runtime"}
	type row struct {
		Name   loose.Text `json:"name"`
		State  loose.Text `json:"state"`
		Active loose.Text `json:"active-state"`
		Unit   loose.Text `json:"unit-state"`
	}
	var services []proxmox.Service
	err := getRows(ctx, q, q.hostPath("/services"), func(r *row) error {
		if slices.Contains(needed, r.Name) && !slices.Contains(unused, r.Unit) && r.State != "unknown" {
			services = append(services, proxmox.Service{Name: string(r.Name), Running: r.State == "running" || r.Active == "reloading"})
		}
		return nil
	})
	return byName(services, func(s proxmox.Service) string { return s.Name }), err
}
