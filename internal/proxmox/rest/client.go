// Package rest makes GET requests to the API that Proxmox VE and Proxmox Backup
// Server have in common, and explains each failure with its fix.
package rest

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/config"

	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

const (
	// maxSecretSize is the limit on a token or CA file.
	maxSecretSize = 1 << 20
	// Proxmox closes an idle connection after 5 s. Closing first avoids a race.
	idleTimeout = 4 * time.Second
)

// TLS says how a server proves who it is.
type TLS struct {
	CAFile, ServerName string
	InsecureSkipVerify bool
	// Fingerprints take the place of a CA: the certificate must have one of them.
	// Each is a SHA-256 sum as Proxmox shows it, in lower case.
	Fingerprints []string
	// Accepted, if set, is told the fingerprint of each certificate that passes.
	Accepted func(fingerprint string)
}

// secretFiles lets the HTTP client re-read a CA file as the user saved it.
type secretFiles struct{}

func (secretFiles) Fetch(_ context.Context, path string) (string, error) {
	return textfile.Read(path, maxSecretSize)
}

// NewClient returns a client that follows no redirect, since the token must go nowhere but to the endpoints.
func NewClient(t TLS) (*http.Client, error) {
	settings := config.TLSConfig{
		CARef: t.CAFile, ServerName: t.ServerName, InsecureSkipVerify: t.InsecureSkipVerify || len(t.Fingerprints) > 0,
	}
	client, err := config.NewClientFromConfig(config.HTTPClientConfig{TLSConfig: settings}, "proxmox",
		config.WithSecretManager(secretFiles{}), config.WithNewTLSConfigFunc(t.newConfig),
		config.WithIdleConnTimeout(idleTimeout), config.WithUserAgent("pvestack_exporter"))
	if err != nil {
		return nil, fmt.Errorf("cannot use the CA file %s: %w", t.CAFile, err)
	}
	return client, nil
}

func (t TLS) newConfig(ctx context.Context, settings *config.TLSConfig, options ...config.TLSConfigOption) (*tls.Config, error) {
	c, err := config.NewTLSConfigWithContext(ctx, settings, options...)
	if err != nil {
		return nil, err
	}
	c.VerifyConnection = t.verify
	return c, nil
}

func (t TLS) verify(connection tls.ConnectionState) error {
	presented := Fingerprint(connection.PeerCertificates[0].Raw)
	if len(t.Fingerprints) > 0 && !slices.Contains(t.Fingerprints, presented) {
		return &pinError{presented}
	}
	if t.Accepted != nil {
		t.Accepted(presented)
	}
	return nil
}

// Fingerprint returns that of a certificate in DER form.
func Fingerprint(certificate []byte) string {
	sum := sha256.Sum256(certificate)
	return strings.ReplaceAll(fmt.Sprintf("% x", sum[:]), " ", ":")
}

type pinError struct{ presented string }

func (e *pinError) Error() string {
	return "the certificate has the fingerprint " + e.presented + ", which is not the pinned one"
}
