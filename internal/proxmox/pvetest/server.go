package pvetest

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"
)

// The secrets of a Server. None of them may leave the exporter.
const (
	Secret          = "0d9c41f2-secret-7a55"
	Token           = "monitor@pve!exporter=" + Secret
	Password        = "cloud-init-password"
	SubscriptionKey = "pve2c-0123456789"
)

// State is what a Server answers from.
type State struct {
	*Cluster
	Token      string
	Privileges []string // granted on /
	Strings    bool     // send every number as a string
	// Minority hosts have lost the others, and with them the quorum.
	Minority []string
	// Fault sees each request first, and reports whether it has answered it.
	Fault func(endpoint string, w http.ResponseWriter, r *http.Request) bool
}

// Server serves the API over TLS on loopback, with an endpoint for each host.
type Server struct {
	CAFile, TokenFile string

	mu                    sync.Mutex
	state                 State
	endpoints             map[string]*httptest.Server
	calls                 []string
	inFlight, maxInFlight int
}

// NewServer starts a Server that ends with the test. The cluster is the Server's from now on.
func NewServer(t testing.TB, c *Cluster) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{
		CAFile: filepath.Join(dir, "ca.pem"), TokenFile: filepath.Join(dir, "token"),
		state:     State{Cluster: c, Token: Token, Privileges: []string{"Datastore.Audit", "Pool.Audit", "Sys.Audit", "VM.Audit"}},
		endpoints: map[string]*httptest.Server{},
	}
	for _, h := range c.Hosts {
		e := httptest.NewUnstartedServer(s.Handler(h.Name))
		e.Config.ErrorLog = log.New(io.Discard, "", 0) // clients hang up on purpose
		e.StartTLS()
		s.endpoints[h.Name] = e
		t.Cleanup(func() { s.Stop(h.Name) })
	}
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.endpoints[c.Hosts[0].Name].Certificate().Raw})
	for path, data := range map[string][]byte{s.CAFile: ca, s.TokenFile: []byte(Token + "\n")} {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

// Handler answers as a host's endpoint does.
func (s *Server) Handler(host string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.serve(host, w, r) })
}

// URL returns a host's endpoint.
func (s *Server) URL(host string) string { return s.endpoints[host].URL }

// Flags returns the exporter's flags for the hosts' endpoints.
func (s *Server) Flags(hosts ...string) []string {
	flags := []string{"--proxmox.ca-file=" + s.CAFile, "--proxmox.token-file=" + s.TokenFile}
	for _, host := range hosts {
		flags = append(flags, "--proxmox.url="+s.URL(host))
	}
	return flags
}

// Stop closes a host's endpoint for good.
func (s *Server) Stop(host string) {
	s.endpoints[host].Listener.Close()
	s.endpoints[host].CloseClientConnections()
	s.endpoints[host].Close()
}

// Update changes the state between requests.
func (s *Server) Update(change func(*State)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change(&s.state)
}

// Reply returns the body that the first endpoint would send for a path.
func (s *Server) Reply(path string) []byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	data, _ := s.state.view(s.state.Hosts[0].Name).answer(path, nil)
	return encode(data, s.state.Strings)
}

// Calls returns the paths that were asked for since it was last called.
func (s *Server) Calls() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := s.calls
	s.calls = nil
	return calls
}

// MaxInFlight returns the most requests that were ever under way at once.
func (s *Server) MaxInFlight() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.maxInFlight
}

// refusal is an error reply. Proxmox puts its text in the status line.
type refusal struct {
	code int
	text string
}

func (s *Server) serve(endpoint string, w http.ResponseWriter, r *http.Request) {
	path := strings.TrimPrefix(r.URL.Path, "/api2/json")
	var state State
	s.Update(func(current *State) {
		state, s.calls, s.inFlight = *current, append(s.calls, path), s.inFlight+1
		s.maxInFlight = max(s.maxInFlight, s.inFlight)
	})
	var body []byte
	var refused *refusal
	switch {
	case state.Fault != nil && state.Fault(endpoint, w, r):
	case r.Header.Get("Authorization") != "PVEAPIToken="+state.Token:
		select {
		case <-time.After(3 * time.Second):
		case <-r.Context().Done():
		}
		refused = &refusal{401, "Authentication failed!"}
	case r.Method != http.MethodGet:
		refused = &refusal{501, "Method not implemented"}
	default:
		s.Update(func(current *State) {
			var data any
			data, refused = current.view(endpoint).answer(path, r.URL.Query())
			if refused == nil {
				body = encode(data, current.Strings)
			}
		})
	}
	s.Update(func(*State) { s.inFlight-- })
	if refused != nil {
		Refuse(w, refused.code, refused.text)
	} else if body != nil {
		w.Header().Set("Content-Type", "application/json;charset=UTF-8")
		_, _ = w.Write(body) // the client may have left
	}
}

// Refuse answers with a status line of its own, which net/http cannot.
func Refuse(w http.ResponseWriter, code int, text string) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer conn.Close()
	fmt.Fprintf(conn, "HTTP/1.1 %d %s\r\nConnection: close\r\nContent-Length: 13\r\n\r\n{\"data\":null}", code, text)
}

var jsonNumber = regexp.MustCompile(`":(-?\d[\d.e+-]*)([,}])`)

func encode(data any, numbersAsStrings bool) []byte {
	body, _ := json.Marshal(object{"data": data}) // it holds only strings, numbers, lists and objects
	if numbersAsStrings {
		body = jsonNumber.ReplaceAll(body, []byte(`":"$1"$2`))
	}
	return body
}
