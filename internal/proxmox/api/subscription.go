package api

import (
	"context"
	"strings"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/poll"
	"github.com/pvestack/pvestack_exporter/internal/proxmox"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/loose"
)

func subscriptionPart() *hostPart[*proxmox.Subscription] {
	return &hostPart[*proxmox.Subscription]{
		Name: proxmox.PartSubscription, Every: 10 * time.Minute, Lane: poll.Quick,
		Fetch: getSubscription,
		Apply: func(h *proxmox.Host, s *proxmox.Subscription) { h.Subscription = s },
	}
}

func getSubscription(ctx context.Context, q request, _ *proxmox.Subscription) (*proxmox.Subscription, error) {
	// The reply also holds the subscription key, which is never decoded.
	s, err := getObject[struct {
		Status  loose.Text `json:"status"`
		Level   loose.Text `json:"level"`
		NextDue loose.Text `json:"nextduedate"`
	}](ctx, q.endpoint, q.hostPath("/subscription"))
	due, _ := time.Parse(time.DateOnly, string(s.NextDue)) // the zero time if there is none
	return &proxmox.Subscription{Status: strings.ToLower(string(s.Status)), Level: string(s.Level), NextDue: maybe.Unix(due)}, err
}
