package api

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

const (
	// The largest reply, the metrics export of 10,000 guests, is about 10 MiB.
	maxReplySize = 64 << 20
	// Proxmox closes an idle connection after 5 s. Closing first avoids a race.
	idleTimeout = 4 * time.Second

	fixURL     = "check that the URL is the API itself, such as https://HOST:8006, and not a login page or proxy in front of it"
	fixSlow    = "check pveproxy, pvedaemon and the load on the host, list more endpoints, or raise the scrape timeout"
	fixNoCA    = "give --proxmox.ca-file (ca_file in the config file) a copy of /etc/pve/pve-root-ca.pem, or the CA of the host's custom certificate"
	fixOtherCA = "the CA file did not sign this certificate. If the host has an ACME certificate, leave out --proxmox.ca-file (ca_file in the config file); " +
		"if it has a custom one, add its CA to the file; otherwise copy /etc/pve/pve-root-ca.pem from this cluster again"
	fixName = "connect by a name or address that the certificate lists, or give one as --proxmox.server-name (server_name in the config file)"

	// From this status up, pveproxy could not reach the daemon or host that answers the path.
	statusProxyFailed = 595
)

// Access says how to reach one cluster.
type Access struct {
	URLs               []*url.URL // scheme, host and port, and the prefix of /api2/json if there is one
	Token, TokenFile   string
	CAFile, ServerName string
	InsecureSkipVerify bool
}

// secretFiles lets the HTTP client re-read a CA file as the user saved it.
type secretFiles struct{}

func (secretFiles) Fetch(_ context.Context, path string) (string, error) {
	return textfile.Read(path, maxSecretSize)
}

func newHTTPClient(a Access) (*http.Client, error) {
	// FollowRedirects stays false: the token must go nowhere but to the endpoints.
	client, err := config.NewClientFromConfig(
		config.HTTPClientConfig{TLSConfig: config.TLSConfig{CARef: a.CAFile, ServerName: a.ServerName, InsecureSkipVerify: a.InsecureSkipVerify}},
		"proxmox", config.WithSecretManager(secretFiles{}), config.WithIdleConnTimeout(idleTimeout), config.WithUserAgent("pvestack_exporter"),
	)
	if err != nil {
		return nil, fmt.Errorf("cannot use the CA file %s: %w; give a PEM file such as a copy of /etc/pve/pve-root-ca.pem", a.CAFile, err)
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

func (e endpoint) target(path string) string { return e.url.String() + "/api2/json" + path }

// errUnsupported is how a Fetch says that its object lacks the part.
var errUnsupported = errors.New("unsupported")

// unsupported reports whether err is that, or says that this version lacks the path.
func unsupported(err error) bool {
	return errors.Is(err, errUnsupported) || health.Status(err) == http.StatusNotImplemented || health.Status(err) == http.StatusNotFound
}

// get asks for path and hands the body to decode.
func (e endpoint) get(ctx context.Context, path string, decode func(io.Reader) error) error {
	target := e.target(path)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return e.explain(target, err)
	}
	req.Header.Set("Authorization", e.token.header())
	resp, err := e.client.Do(req)
	if err != nil {
		return e.explain(target, err)
	}
	defer resp.Body.Close()

	switch {
	case resp.StatusCode != http.StatusOK:
		return e.refusal(target, resp)
	case resp.ContentLength > maxReplySize:
		return e.explain(target, &textfile.TooLargeError{Limit: maxReplySize})
	}
	body := textfile.Limit(resp.Body, maxReplySize)
	err = decode(body)
	if err == nil {
		_, err = io.Copy(io.Discard, body) // so that the connection is kept
	}
	if err != nil {
		return e.explain(target, err)
	}
	return nil
}

func (e endpoint) refusal(target string, resp *http.Response) error {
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
	refusal := health.Errorf(reason, fix, "GET %s: %.200s", target, secret.Remove(resp.Status, e.token.secret))
	refusal.Status = resp.StatusCode
	return refusal
}

func (e endpoint) explain(target string, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	explained := *health.Explain(err)
	_, tooLarge := errors.AsType[*textfile.TooLargeError](err)
	switch {
	case tooLarge:
		explained = *health.Errorf(health.TooLarge, fixURL, "the reply is %v", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		explained.Cause = "the reply was cut short"
	case explained.Reason == health.Timeout:
		explained.Cause, explained.Fix = "no complete reply in time", fixSlow
	case errors.As(err, new(x509.UnknownAuthorityError)) && e.ownCA:
		explained.Fix = fixOtherCA
	case errors.As(err, new(x509.UnknownAuthorityError)):
		explained.Fix = fixNoCA
	case errors.As(err, new(x509.HostnameError)):
		explained.Fix = fixName
	}
	explained.Cause = fmt.Sprintf("GET %s: %.400s", target, secret.Remove(explained.Cause, e.token.secret))
	return &explained
}
