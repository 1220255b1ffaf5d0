package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const (
	fixURL     = "check that the URL is the API itself, such as https://HOST:8006, and not a login page or proxy in front of it"
	fixSlow    = "check pveproxy, pvedaemon and the load on the host, list more endpoints, or raise the scrape timeout"
	fixNoCA    = "give --proxmox.ca-file (ca_file in the config file) a copy of /etc/pve/pve-root-ca.pem, or the CA of the host's custom certificate"
	fixOtherCA = "the CA file did not sign this certificate. If the host has an ACME certificate, leave out --proxmox.ca-file (ca_file in the config file); " +
		"if it has a custom one, add its CA to the file; otherwise copy /etc/pve/pve-root-ca.pem from this cluster again"
	fixName = "connect by a name or address that the certificate lists, " +
		"or give one as --proxmox.server-name (server_name in the config file)"
	fixFingerprint = "if pvenode cert info on that host shows the same fingerprint, give it as --proxmox.fingerprint " +
		"(fingerprints in the config file). Each host has its own, and a renewal changes it"

	// From this status up, pveproxy could not reach the daemon or host that answers the path.
	statusProxyFailed = 595
)

// Access says how to reach one cluster.
type Access struct {
	URLs               []*url.URL // scheme, host and port, and the prefix of /api2/json if there is one
	Token, TokenFile   string
	CAFile, ServerName string
	InsecureSkipVerify bool
	Fingerprints       []string
}

func newHTTPClient(a Access) (*http.Client, error) {
	client, err := rest.NewClient(rest.TLS{
		CAFile: a.CAFile, ServerName: a.ServerName, InsecureSkipVerify: a.InsecureSkipVerify, Fingerprints: a.Fingerprints,
	})
	if err != nil {
		return nil, fmt.Errorf("%w; give a PEM file such as a copy of /etc/pve/pve-root-ca.pem", err)
	}
	return client, nil
}

// endpoint is one URL of the cluster, with the token to use there.
type endpoint struct {
	client *http.Client
	url    *url.URL
	token  token
	ownCA  bool // a CA file takes the place of the system's
}

func (e endpoint) address() string { return e.url.Host }

func (e endpoint) rest() rest.Endpoint {
	fixes := rest.Fixes{URL: fixURL, Slow: fixSlow, UnknownCA: fixNoCA, Name: fixName, Fingerprint: fixFingerprint}
	if e.ownCA {
		fixes.UnknownCA = fixOtherCA
	}
	return rest.Endpoint{
		Client: e.client, URL: e.url, Authorization: e.token.header(), Secret: e.token.secret, Fixes: fixes, Refusal: e.refusal,
	}
}

func (e endpoint) target(path string) string { return e.rest().Target(path) }

func (e endpoint) explain(target string, err error) error { return e.rest().Explain(target, err) }

// errUnsupported is how a Fetch says that its object lacks the part.
var errUnsupported = errors.New("unsupported")

// unsupported reports whether err is that, or says that this version lacks the path.
func unsupported(err error) bool {
	return errors.Is(err, errUnsupported) || health.Status(err) == http.StatusNotImplemented || health.Status(err) == http.StatusNotFound
}

// get asks for path and hands the body to decode.
func (e endpoint) get(ctx context.Context, path string, decode func(io.Reader) error) error {
	return e.rest().Get(ctx, path, decode)
}

func (e endpoint) refusal(target string, resp *http.Response) *health.Error {
	reason, fix := health.Server, "see journalctl -u pveproxy -u pvedaemon on that host"
	switch code := resp.StatusCode; {
	case code == http.StatusUnauthorized:
		reason, fix = health.Auth, fmt.Sprintf("check the secret of token %s, and that it has not expired: pveum user token list '%s'", e.token.id(), e.token.user)
	case code == http.StatusForbidden:
		reason, fix = health.Permission, e.token.grant()
	case code == http.StatusNotFound, code == http.StatusNotImplemented:
		reason, fix = health.NotFound, fixURL
	case code/100 == 3:
		reason, fix = health.Malformed, "redirects are not followed; "+fixURL
	case code >= statusProxyFailed && strings.Contains(target, "/api2/json/nodes/"):
		reason, fix = health.Unreachable, "check that the host in the path is up, and on it: systemctl status pveproxy pvedaemon"
	case code >= statusProxyFailed:
		reason, fix = health.Unreachable, "pveproxy cannot reach pvedaemon; on the endpoint's host, check: systemctl status pvedaemon"
	}
	// Proxmox puts the cause in the status line.
	return health.Errorf(reason, fix, "GET %s: %.200s", target, secret.Remove(resp.Status, e.token.secret))
}
