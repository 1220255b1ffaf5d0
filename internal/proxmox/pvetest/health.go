package pvetest

import "net/url"

// Health describes Ceph, and what the hosts and the guests' agents say of themselves.
type Health struct{}

func (v view) answerHealth(string, url.Values) (any, *refusal, bool) { return nil, nil, false }

func (c *Cluster) writeHealth(files) {}
