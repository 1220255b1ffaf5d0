package monitoring

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
	"github.com/pvestack/pvestack_exporter/test/rig"
)

// faster turns each minute that an alert waits into half a second.
const faster = 120

type alert struct {
	Status              string
	Labels, Annotations map[string]string
}

// notification is what a webhook receives.
type notification struct {
	Receiver, Status string
	Alerts           []alert
}

type alertmanager struct {
	address       string
	notifications chan notification
}

// startAlertmanager runs the example config, with one webhook for all its receivers.
func startAlertmanager(t *testing.T, address string, groupWait time.Duration) alertmanager {
	t.Helper()
	a := alertmanager{address: address, notifications: make(chan notification, 100)}
	webhook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var n notification
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			t.Error(err)
		}
		select {
		case a.notifications <- n:
		case <-t.Context().Done(): // or a full channel would keep the server from closing
		}
	}))
	t.Cleanup(webhook.Close)
	config := hasten(t, read(t, shipped(t, "alerts/alertmanager.yml")[0]), faster)
	config = regexp.MustCompile(`url: \S+`).ReplaceAllString(config, "url: "+webhook.URL)
	config = regexp.MustCompile(`group_wait: \S+`).ReplaceAllString(config, fmt.Sprintf("group_wait: %dms", groupWait.Milliseconds()))
	rig.Start(t, exec.Command(rig.Tool(t, "alertmanager"),
		"--config.file="+rig.WriteFile(t, "alertmanager.yml", config), "--storage.path="+t.TempDir(),
		"--web.listen-address="+a.address, "--cluster.listen-address="))
	rig.AwaitURL(t, "http://"+a.address+"/-/ready")
	return a
}

func (a alertmanager) next(t *testing.T) notification {
	t.Helper()
	select {
	case n := <-a.notifications:
		return n
	case <-time.After(soon):
		t.Fatal("no further notification has come")
		return notification{}
	}
}

// expectPage takes the next notification, which must be for the pager and of one firing alert.
func (a alertmanager) expectPage(t *testing.T, description string) {
	t.Helper()
	if n := a.next(t); n.Receiver != "pager" || n.Status != "firing" || len(n.Alerts) != 1 || n.Alerts[0].Annotations["description"] != description {
		t.Fatalf("got %+v\nwant for the pager only: %s", n, description)
	}
}

// awaitInhibited waits until Alertmanager holds back the alerts, each given as its name and subject.
func (a alertmanager) awaitInhibited(t *testing.T, want ...string) {
	t.Helper()
	rig.Eventually(t, soon, func() error {
		body, err := rig.Get(t.Context(), "http://"+a.address+"/api/v2/alerts?active=false&silenced=false&unprocessed=false")
		rig.Must(t, err)
		var alerts []struct{ Labels map[string]string }
		rig.Must(t, json.Unmarshal([]byte(body), &alerts))
		var got []string
		for _, a := range alerts {
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(a.Labels["alertname"], " ", a.Labels["pve_host"], " ", a.Labels["name"], a.Labels["node"])), " "))
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			return fmt.Errorf("inhibited are %q, want %q", got, want)
		}
		return nil
	})
}

// The host takes one exporter with it. Its two successors read the API, which
// no longer knows the names and UUIDs of the host's guests.
func TestDeadHostGivesOneNotification(t *testing.T) {
	c := healthyLab()
	c.Guest(101).HA, c.Guest(111).HA = "started", "started" // only HA can tell a new exporter that they should run
	lab, prod, prodFile := pvetest.NewServer(t, c), healthyProd(), filepath.Join(t.TempDir(), "prod.yaml")
	prod.write(t, prodFile)
	flags := append(lab.Flags("pve2"), "--kubernetes.dump="+prodFile, "--kubernetes.name=prod")
	first, successors := rig.StartExporter(t, flags...), []string{rig.FreeAddress(t), rig.FreeAddress(t)}
	am := startAlertmanager(t, rig.FreeAddress(t), 30*time.Second/faster)
	p := startPrometheus(t, faster, am.address, append(successors, first.Address)...)
	await(t, p, `count(node:pvestack_placement_info:last_seen) == 6 unless on () ALERTS`)

	lab.Update(func(s *pvetest.State) { s.Host("pve1").Offline, s.Host("pve1").Silent = true, true })
	prod.setNotReady("control-1", "worker-1")
	prod.write(t, prodFile)
	for _, address := range successors {
		rig.Start(t, exec.Command(rig.Binary(t), append(flags, "--web.listen-address="+address)...))
	}
	await(t, p, `count(pvestack_host_state{pve_host="pve1", state="offline"} == 1) == 3`)
	first.Stop(syscall.SIGKILL) // only now, so that a slow start is no second fault
	await(t, p, `absent(pvestack_placement_info{pve_host="pve1"} or pvestack_guest_info{pve_host="pve1", name!=""})`)

	const offline = "Host pve1 of lab is offline. Guests on it: cp1, db, worker1. Kubernetes nodes on it: control-1, worker-1."
	am.expectPage(t, offline)
	am.awaitInhibited(t,
		"PvestackGuestDown pve1 cp1", "PvestackGuestDown pve1 db", "PvestackGuestDown pve1 worker1",
		"PvestackHostAway pve1",
		"PvestackHostLossBreaksQuorum pve2", "PvestackHostLossBreaksQuorum pve3",
		"PvestackNodeNotReady pve1 control-1", "PvestackNodeNotReady pve1 worker-1")

	// Anything that had slipped through would arrive before this, or with it.
	lab.Update(func(s *pvetest.State) { s.Guest(201).State = "stopped" })
	am.expectPage(t, "Guest dns (201) on host pve2 of lab should run and does not.")

	rig.Must(t, os.Remove(prodFile))
	am.expectPage(t, "No exporter can read the kubernetes cluster prod.")
	if got := description(t, p, "PvestackHostOffline"); got != offline {
		t.Errorf("without Kubernetes the alert says %q, want %q", got, offline)
	}
	var rows []string
	for _, sample := range p.Vector(t, shippedQueries(t)["stack/Last seen on hosts that are down/A"].expr) {
		rows = append(rows, fmt.Sprint(sample.Metric["pve_host"], "/", sample.Metric["name"], "/", sample.Metric["node"]))
	}
	slices.Sort(rows)
	if want := []string{"pve1/cp1/control-1", "pve1/db/", "pve1/worker1/worker-1"}; !slices.Equal(rows, want) {
		t.Errorf("the stack dashboard lists %q, want %q", rows, want)
	}
}

func description(t *testing.T, p *rig.Prometheus, name string) string {
	t.Helper()
	result, err := p.Alerts(t.Context())
	rig.Must(t, err)
	for _, a := range result.Alerts {
		if string(a.Labels["alertname"]) == name {
			return string(a.Annotations["description"])
		}
	}
	return ""
}
