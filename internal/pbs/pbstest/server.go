package pbstest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/config"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/pvetest"
)

// Server serves the API over TLS on loopback.
type Server struct {
	URL, TokenFile, Fingerprint string

	mu                    sync.Mutex
	state                 *State
	calls                 []string
	listings, maxListings int
}

// NewServer starts a Server that ends with the test. The state is the Server's from now on.
func NewServer(t testing.TB, state *State) *Server {
	t.Helper()
	s := &Server{state: state, TokenFile: filepath.Join(t.TempDir(), "pbs.token")}
	if err := os.WriteFile(s.TokenFile, []byte(Token+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	endpoint := httptest.NewUnstartedServer(s)
	endpoint.Config.ErrorLog = log.New(io.Discard, "", 0) // clients hang up on purpose
	endpoint.StartTLS()
	t.Cleanup(func() {
		endpoint.CloseClientConnections()
		endpoint.Close()
	})
	s.URL = endpoint.URL
	s.Fingerprint = strings.ReplaceAll(fmt.Sprintf("% x", sha256.Sum256(endpoint.Certificate().Raw)), " ", ":")
	return s
}

// Flags returns the exporter's flags for the server, which they name pbs1.
func (s *Server) Flags() []string {
	return []string{"--pbs.name=" + Node, "--pbs.url=" + s.URL, "--pbs.token-file=" + s.TokenFile, "--pbs.fingerprint=" + s.Fingerprint}
}

// Config returns the same as an entry of the config file.
func (s *Server) Config() config.PBS {
	return config.PBS{Name: Node, URL: s.URL, TokenFile: s.TokenFile, Fingerprint: s.Fingerprint}
}

// Storage returns a Proxmox storage for a namespace of the datastore main.
func (s *Server) Storage(name, namespace string) pvetest.Storage {
	host, port, _ := net.SplitHostPort(strings.TrimPrefix(s.URL, "https://")) // it is the listener's address
	settings := map[string]string{"server": host, "port": port, "fingerprint": s.Fingerprint, "datastore": "main", "username": Writer}
	if namespace != "" {
		settings["namespace"] = namespace
	}
	return pvetest.Storage{Name: name, Kind: "pbs", Content: "backup", Shared: true, Total: 4 << 40, Used: 1 << 40, Config: settings}
}

// Attach gives a cluster the storage pbs on the server, and one nightly job for all guests in place of its own.
// The job has worked for three nights, and each of its backups is there and verified. Attach returns when the last was due.
func (s *Server) Attach(c *pvetest.Cluster, namespace string) int64 {
	c.Storages = append(c.Storages, s.Storage("pbs", namespace))
	c.BackupJobs = []pvetest.BackupJob{{All: true, Storage: "pbs"}}
	c.Backups.Tasks = nil
	last := c.Nightly(2, 0)
	s.Update(func(state *State) {
		for _, task := range c.Backups.Tasks {
			for i, vmid := range task.Guests {
				b := Backup{Datastore: "main", Namespace: namespace, VMID: vmid, Time: task.Start + int64(i)*pvetest.GuestTime, Verified: "ok"}
				if c.Guest(vmid).Kind == "lxc" {
					b.Type = "ct"
				}
				state.Backups = append(state.Backups, b)
			}
		}
	})
	return last
}

// Update changes the state between requests.
func (s *Server) Update(change func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(s.state)
}

// Calls returns the paths, with their queries, that were asked for since it was last called.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

// MaxListings returns the most lists of groups or snapshots that were ever under way at once.
func (s *Server) MaxListings() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.maxListings
}

// ServeHTTP answers one request.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, "/api2/json")
	listing := 0
	if strings.HasSuffix(path, "/groups") || strings.HasSuffix(path, "/snapshots") {
		listing = 1
	}
	var fault func(http.ResponseWriter, *http.Request) bool
	s.Update(func(state *State) {
		fault = state.Fault
		s.calls = append(s.calls, strings.TrimPrefix(r.URL.RequestURI(), "/api2/json"))
		s.listings += listing
		s.maxListings = max(s.maxListings, s.listings)
	})
	var data any
	var refused *refusal
	switch {
	case fault != nil && fault(w, r):
	case r.Header.Get("Authorization") != "PBSAPIToken="+Token:
		select {
		case <-time.After(3 * time.Second):
		case <-r.Context().Done():
		}
		refused = &refusal{http.StatusUnauthorized, "authentication failed"}
	case r.Method != http.MethodGet:
		refused = &refusal{http.StatusForbidden, "permission check failed"}
	default:
		s.Update(func(state *State) { data, refused = state.answer(path, r.URL.Query()) })
	}
	s.Update(func(*State) { s.listings -= listing })

	w.Header().Set("Content-Type", "application/json;charset=UTF-8") // even for an error's plain text
	if refused != nil {
		w.WriteHeader(refused.code)
		fmt.Fprint(w, refused.text)
	} else if data != nil {
		_ = json.NewEncoder(w).Encode(object{"data": data}) // the client may have left
	}
}
