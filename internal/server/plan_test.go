package server_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/demo"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

func TestThePatchDayIsOnThePages(t *testing.T) {
	s := newPageSite(t, demo.Config("", ""), false)
	s.want("/", http.StatusOK, "one host at a time", `href="./?plan=1"`, "Move 3 guests, drain 1 node", "HA cannot move VM 205")
	s.want("/?plan=1", http.StatusOK,
		"in this order", "With a plan, pve-a can go.", "With a plan, pve-c cannot go.", "qm migrate 101 pve-c --online",
		`href="api/v1/plan?plan=1&amp;output=script"`, `href="./?plan=1&amp;upgrade=1"`, "!apt-get")
	s.want("/?plan=1&upgrade=1", http.StatusOK, "apt-get dist-upgrade", "upgrade=1&amp;output=script", "!Install the updates too")
	s.want("/?plan=1&pve_cluster=demo&pve_host=pve-a", http.StatusOK, "With a plan, pve-a", "!With a plan, pve-b")
	s.want("/?plan=1&pve_host=pve-z", http.StatusNotFound)
	s.want("/?pve_cluster=demo&pve_host=pve-a", http.StatusOK,
		"Keep the plan before you begin", `href="api/v1/plan?pve_cluster=demo&amp;pve_host=pve-a&amp;output=text"`)
}

func TestALongPlanLinksToItsLaterRounds(t *testing.T) {
	// Each round has about 600 steps: two for each guest of its host.
	dir := pvetest.Large(4, 1200).Write(t, t.TempDir())
	s := newPageSite(t, &config.Config{Proxmox: []config.Proxmox{{Dir: dir, MaxSampleAge: new(config.Duration(0))}}}, false)
	s.want("/?plan=1&upgrade=1", http.StatusOK, "With a plan, pve01 can go.", "qm migrate 1000 ", "!qm migrate 1001 ",
		`href="./?pve_cluster=large&amp;pve_host=pve01&amp;upgrade=1#plan"`)
	s.want("/?pve_cluster=large&pve_host=pve01&upgrade=1", http.StatusOK, "qm migrate 1001 ", "apt-get dist-upgrade")

	var whole struct{ Rounds []struct{ Steps []struct{} } }
	body := s.want("/api/v1/plan", http.StatusOK).Body.Bytes()
	if err := json.Unmarshal(body, &whole); err != nil || len(whole.Rounds) != 4 || len(whole.Rounds[3].Steps) < 600 {
		t.Errorf("the JSON lacks steps: %v, in %.300s", err, body)
	}
}

func TestThePlanCanBeDownloaded(t *testing.T) {
	const pod = "trainer-ghgtz6fwc"
	s := newPageSite(t, demo.Config("", ""), false)
	downloads := map[string]struct{ file, start string }{"script": {"plan.sh", "#!/bin/sh\n"}, "text": {"plan.txt", "Plan: "}}
	for output, want := range downloads {
		reply := s.want("/api/v1/plan?upgrade=1&output="+output, http.StatusOK,
			"kubectl uncordon worker1", "apt-get", "Not checked: whether every pod would find room.", "!"+pod, "!billing-pg-1")
		header := reply.Header()
		if header.Get("Content-Disposition") != "attachment; filename="+want.file || !strings.HasPrefix(header.Get("Content-Type"), "text/plain") {
			t.Errorf("%s has the header %v", output, header)
		}
		if !strings.HasPrefix(reply.Body.String(), want.start) {
			t.Errorf("%s starts with %.40q", output, reply.Body)
		}
	}
	s.want("/api/v1/plan?output=pdf", http.StatusBadRequest, "json, text or script")
	newPageSite(t, demo.Config("", ""), true).want("/api/v1/plan?output=script", http.StatusOK, pod)
}
