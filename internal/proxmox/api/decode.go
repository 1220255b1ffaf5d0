package api

import (
	"context"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
)

// getObject returns the data of a reply.
func getObject[T any](ctx context.Context, e endpoint, path string) (T, error) {
	return rest.Object[T](ctx, e.rest(), path)
}

// getRows gives take each row of a reply, as rest.Rows does.
func getRows[T any](ctx context.Context, q request, path string, take func(*T) error) error {
	return rest.Rows(ctx, q.rest(), rest.List{Path: path, Skip: q.skip}, take)
}

func tooMany(limit int, things string) error { return rest.TooMany(limit, things) }

// notTheAPI is the error for a reply that lacks what every version gives. Pass it through endpoint.explain.
func notTheAPI() error { return rest.NotTheAPI() }
