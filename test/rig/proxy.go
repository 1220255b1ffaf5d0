package rig

import (
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"
)

// Proxy stands between the exporter and an API server, and can misbehave. It
// speaks HTTP/2, and so answers pings whatever else it does.
type Proxy struct {
	server *httptest.Server

	mu       sync.Mutex
	forward  http.Handler
	fault    Fault
	requests []string
}

// Fault sees each request first, and reports whether it has answered it.
type Fault func(http.ResponseWriter, *http.Request) bool

// StartProxy forwards requests with the credentials of config.
func StartProxy(t testing.TB, config *rest.Config) *Proxy {
	t.Helper()
	p := &Proxy{}
	p.ForwardTo(t, config)
	p.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		fault, forward := p.fault, p.forward
		p.requests = append(p.requests, r.URL.String())
		p.mu.Unlock()
		if fault == nil || !fault(w, r) {
			forward.ServeHTTP(w, r)
		}
	}))
	p.server.EnableHTTP2, p.server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	p.server.StartTLS()
	t.Cleanup(func() {
		p.server.Listener.Close()
		p.Cut()
		p.server.Close()
	})
	return p
}

// ForwardTo sends new requests to another server.
func (p *Proxy) ForwardTo(t testing.TB, config *rest.Config) {
	t.Helper()
	target, err := url.Parse(config.Host)
	Must(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.FlushInterval, forward.ErrorLog = -1, log.New(io.Discard, "", 0)
	forward.Transport, err = rest.TransportFor(config)
	Must(t, err)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.forward = forward
}

// Config returns a client's config for the cluster behind the proxy.
func (p *Proxy) Config() *rest.Config {
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: p.server.Certificate().Raw})
	return &rest.Config{Host: p.server.URL, TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
}

// Flag returns the exporter's flag for the cluster behind the proxy.
func (p *Proxy) Flag(t testing.TB) string {
	t.Helper()
	return "--kubernetes.kubeconfig=" + WriteKubeconfig(t, p.Config())
}

// SetFault applies to new requests. Nil heals the proxy.
func (p *Proxy) SetFault(fault Fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.fault = fault
}

// Refuse answers with the status each new request whose URL holds part.
func (p *Proxy) Refuse(part string, status int) {
	p.SetFault(func(w http.ResponseWriter, r *http.Request) bool {
		hit := strings.Contains(r.URL.String(), part)
		if hit {
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(status)
		}
		return hit
	})
}

// Cut drops the open connections.
func (p *Proxy) Cut() { p.server.CloseClientConnections() }

// Saw reports whether the URL of some request since Forget held all the parts.
func (p *Proxy) Saw(parts ...string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.ContainsFunc(p.requests, func(request string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(request, part) })
	})
}

// Forget clears the record of requests.
func (p *Proxy) Forget() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = nil
}
