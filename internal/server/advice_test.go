package server_test

import (
	"net/http"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/demo"
)

func TestAdviceOverHTTP(t *testing.T) {
	t.Parallel()
	s := newPageSite(t, demo.Config("", ""), false)
	s.want("/", http.StatusOK, `href="./?advice=1"`)
	s.want("/?advice=1", http.StatusOK, "VM 101 (cp1)", "keeps the control plane", "qm migrate 101 pve-c --online", "What no move mends")
	s.want("/api/v1/advice", http.StatusOK, `"possible": false`, `"target_host": "pve-c"`, `"action": "set_zone"`)
	s.want("/api/v1/advice?output=text&copy_disks=true", http.StatusOK, "CAN FAIL NOW")
	s.want("/api/v1/advice?output=script", http.StatusOK, "#!/bin/sh", "step 1 pve-a")
	s.want("/api/v1/advice?output=yaml", http.StatusBadRequest, "json, text or script")
	s = newPageSite(t, demo.Config("", ""), false, "placement")
	s.want("/api/v1/advice", http.StatusServiceUnavailable, "needs the placement collector")
}
