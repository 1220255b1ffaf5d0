package api

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/maybe"
	"github.com/pvestack/pvestack_exporter/internal/pbs"
	"github.com/pvestack/pvestack_exporter/internal/seriestest"
)

// recording is the replies of a real server, by path.
type recording map[string]struct {
	Status int
	Body   string
	JSON   struct {
		Data json.RawMessage `json:"data"`
	}
}

func (rec recording) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, query := strings.TrimPrefix(r.URL.Path, "/api2/json"), r.URL.Query()
	for _, key := range []string{"ns", "sync-direction"} {
		if query.Has(key) {
			path += "?" + key + "=" + query.Get(key)
		}
	}
	reply, recorded := rec[path]
	switch {
	case !recorded:
		w.WriteHeader(http.StatusNotFound)
	case reply.Status != http.StatusOK:
		w.WriteHeader(reply.Status)
		fmt.Fprint(w, reply.Body)
	default:
		fmt.Fprintf(w, `{"data":%s}`, ofGroup(reply.JSON.Data, query))
	}
}

// ofGroup narrows a namespace's snapshots to the group that a query names, if it names one.
func ofGroup(data json.RawMessage, query url.Values) json.RawMessage {
	var rows []map[string]any
	if !query.Has("backup-id") || json.Unmarshal(data, &rows) != nil {
		return data
	}
	data, _ = json.Marshal(slices.DeleteFunc(rows, func(row map[string]any) bool { return row["backup-id"] != query.Get("backup-id") }))
	return data
}

func replay(t *testing.T, files ...string) *pbs.Server {
	t.Helper()
	replies := recording{}
	for _, name := range files {
		data, err := os.ReadFile(filepath.Join(seriestest.Samples(t, "pbs"), name))
		if err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal(data, &replies); err != nil {
			t.Fatal(err)
		}
	}
	wanted := []pbs.Namespace{{Datastore: "store1"}, {Datastore: "store1", Name: "clusterA"}, {Datastore: "store2", Name: "clusterA"}}
	snapshot := load(t.Context(), newDirect(t, replies, wanted...))
	if snapshot.Parts.Down(pbs.Parts()...) || slices.ContainsFunc(snapshot.Parts, func(p health.Part) bool { return p.Incomplete }) {
		t.Fatalf("the parts are %+v", snapshot.Parts)
	}
	return snapshot.Server
}

func wantText(t *testing.T, what string, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func TestRealServer(t *testing.T) {
	s := replay(t, "healthy.json")
	if d := s.Datastore("store1"); d.Active != maybe.Yes || d.Total != maybe.Of(62671097856) || d.Used != maybe.Of(31215251456) {
		t.Errorf("store1 is %+v", d)
	}
	var jobs []string
	for _, j := range s.Jobs {
		jobs = append(jobs, fmt.Sprint(j.Type, " ", j.ID, " ", j.Last))
	}
	wantText(t, "jobs", strings.Join(jobs, "; "),
		"gc store1 &{1790586060 }; gc store2 <nil>; prune pjob1 &{1790586080 }; sync pushjob <nil>; "+
			"sync sjob-dead &{1790586089 client error (Connect)}; sync sjob1 &{1790586081 sync failed with some errors.}; "+
			"verify vjob1 &{1790586079 }")

	for _, test := range []struct {
		what, datastore string
		vmid            int
		want            []pbs.Backup
	}{
		{"a failed verification", "store1", 100, []pbs.Backup{{Time: 1790585935, Verification: pbs.Failed}}},
		{"one verified, one not yet", "store1", 101, []pbs.Backup{{Time: 1790585936, Verification: pbs.Passed}, {Time: 1790586948}}},
		{"an empty group", "store2", 100, nil},
		{"a verification that a sync copied", "store2", 101, []pbs.Backup{{Time: 1790585936}}},
	} {
		group := s.Listings[pbs.Namespace{Datastore: test.datastore, Name: "clusterA"}].Groups[pbs.GroupID{Type: pbs.VM, VMID: test.vmid}]
		if group.ReadAt.IsZero() || !slices.Equal(group.Backups, test.want) {
			t.Errorf("%s: got %+v", test.what, group)
		}
	}
}

func TestRealOfflineDatastore(t *testing.T) {
	s := replay(t, "healthy.json", "offline-datastore.json")
	if d := s.Datastore("store2"); d.Active != maybe.No || d.Maintenance != "offline" || !strings.Contains(d.Fault, "disk swap tonight") {
		t.Errorf("store2 is %+v", d)
	}
	wantText(t, "listed namespaces", len(s.Listings), "2")
}

func TestRealTokenForOneNamespace(t *testing.T) {
	s := replay(t, "scoped-token.json")
	var paths []string
	for _, grant := range s.Missing {
		paths = append(paths, grant.Path)
	}
	wantText(t, "missing grants", paths, "[/datastore /remote /tape]")
	wantText(t, "listed namespaces", len(s.Listings), "1")
	wantText(t, "usage is known", s.Datastore("store1").Used.Known(), "false")
}

// FuzzReply gives one reply to every call.
func FuzzReply(f *testing.F) {
	f.Add(`[{"store":"main","id":"a","backup-type":"vm","backup-id":"100","backup-count":1,"backup-time":5,"maintenance":"read-only",` +
		`"last-run-upid":"UPID:n:1:1:1:1:verify:main\\x3aa:root@pam:","last-run-state":"\u001b","next-run":1,"schedule":"daily"}]`)
	f.Fuzz(func(t *testing.T, data string) {
		server := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/permissions") {
				fmt.Fprint(w, `{"data":{"/":{"Datastore.Audit":true}}}`)
			} else {
				fmt.Fprintf(w, `{"data":%s}`, data)
			}
		})
		snapshot := load(t.Context(), newDirect(t, server, mainRoot()))
		if (snapshot.Server == nil) != snapshot.Parts.Down(pbs.PartStatus) {
			t.Fatalf("the server is %+v, with the parts %+v", snapshot.Server, snapshot.Parts)
		}
		if snapshot.Server != nil && slices.ContainsFunc(snapshot.Server.Jobs, func(j pbs.Job) bool {
			return j.Failed() && strings.ContainsRune(j.Last.Failure, '\x1b')
		}) {
			t.Error("a job's failure has a control character")
		}
	})
}
