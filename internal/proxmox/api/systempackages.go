package api

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func packagesPart() *hostPart[proxmox.Packages] {
	return &hostPart[proxmox.Packages]{
		Name: proxmox.PartPackages, Optional: true, Every: 30 * time.Minute, Lane: poll.Slow,
		Fetch: getPackages,
		Apply: func(h *proxmox.Host, p proxmox.Packages) { h.System.Packages = p },
	}
}

var (
	// Other packages of this prefix stand for a series, or are helpers.
	kernelPackage = regexp.MustCompile(`^(?:pve|proxmox)-kernel-(\d.*-pve)(?:-signed)?$`)
	kernelRelease = regexp.MustCompile(`^(\d+)\.(\d+)(?:\.(\d+))?-(\d+)(?:-.*)?-pve$`)
)

// getPackages does not ask apt/update, which lists all updates but needs Sys.Modify.
func getPackages(ctx context.Context, q request, _ proxmox.Packages) (proxmox.Packages, error) {
	type row struct {
		Name      loose.Text `json:"Package"`
		State     loose.Text `json:"CurrentState"`
		Installed loose.Text `json:"OldVersion"`
		Candidate loose.Text `json:"Version"`
		Kernel    loose.Text `json:"RunningKernel"`
	}
	var p proxmox.Packages
	installed, pending := 0, map[loose.Text]bool{} // one package is listed twice
	err := getRows(ctx, q, q.hostPath("/apt/versions"), func(r *row) error {
		if r.Kernel != "" {
			p.RunningKernel = string(r.Kernel)
		}
		if r.State != "Installed" {
			return nil
		}
		installed++
		if r.Installed != "" && r.Candidate != "" && r.Candidate != r.Installed {
			pending[r.Name] = true
		}
		if match := kernelPackage.FindStringSubmatch(string(r.Name)); match != nil && newerKernel(match[1], p.NewestKernel) {
			p.NewestKernel = match[1]
		}
		return nil
	})
	p.UpdatesPending = maybe.Of(float64(len(pending))).If(installed > 0)
	if p.NewestKernel != "" && kernelRelease.MatchString(p.RunningKernel) {
		p.RebootRequired = maybe.Is(newerKernel(p.NewestKernel, p.RunningKernel))
	}
	return p, err
}

// newerKernel compares releases such as 6.8.12-4-pve. Any other text is the oldest.
func newerKernel(a, b string) bool {
	numbers := func(release string) (numbers []float64) {
		for i, field := range kernelRelease.FindStringSubmatch(release) {
			if i > 0 {
				numbers = append(numbers, proxmox.ParseNumber(field).Value())
			}
		}
		return numbers
	}
	return slices.Compare(numbers(a), numbers(b)) > 0
}
