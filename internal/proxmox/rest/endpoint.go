package rest

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// The largest reply, the metrics export of 10,000 guests, is about 10 MiB.
const maxReplySize = 64 << 20

// Endpoint is one URL of a server, with the token to use there.
type Endpoint struct {
	Client        *http.Client
	URL           *url.URL // scheme, host and port, and the prefix of /api2/json if there is one
	Authorization string   // the header
	Secret        string   // which no error may show
	Fixes         Fixes
	// Refusal explains a reply other than 200, as each product words those in its own way.
	Refusal func(target string, reply *http.Response) *health.Error
}

// Fixes say what to do about each kind of failure, in the terms of one product.
type Fixes struct {
	URL         string // the reply is not the API's
	Slow        string
	UnknownCA   string
	Name        string // the certificate is for another name
	Fingerprint string
}

// Target returns the URL of a path of the API.
func (e Endpoint) Target(path string) string { return e.URL.String() + "/api2/json" + path }

// Get asks for path and hands the body to decode.
func (e Endpoint) Get(ctx context.Context, path string, decode func(io.Reader) error) error {
	target := e.Target(path)
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return e.Explain(target, err)
	}
	req.Header.Set("Authorization", e.Authorization)
	resp, err := e.Client.Do(req)
	if err != nil {
		return e.Explain(target, err)
	}
	defer resp.Body.Close()

	switch {
	case resp.StatusCode != http.StatusOK:
		refusal := e.Refusal(target, resp)
		refusal.Status = resp.StatusCode
		return refusal
	case resp.ContentLength > maxReplySize:
		return e.Explain(target, &textfile.TooLargeError{Limit: maxReplySize})
	}
	body := textfile.Limit(resp.Body, maxReplySize)
	err = decode(body)
	if err == nil {
		_, err = io.Copy(io.Discard, body) // so that the connection is kept
	}
	if err != nil {
		return e.Explain(target, err)
	}
	return nil
}

// Explain gives the failure of a request its target and its fix.
func (e Endpoint) Explain(target string, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	explained := *health.Explain(err)
	_, tooLarge := errors.AsType[*textfile.TooLargeError](err)
	_, otherCertificate := errors.AsType[*pinError](err)
	switch {
	case tooLarge:
		explained = *health.Errorf(health.TooLarge, e.Fixes.URL, "the reply is %v", err)
	case otherCertificate:
		explained.Reason, explained.Fix = health.TLS, e.Fixes.Fingerprint
	case errors.Is(err, io.ErrUnexpectedEOF):
		explained.Cause = "the reply was cut short"
	case explained.Reason == health.Timeout:
		explained.Cause, explained.Fix = "no complete reply in time", e.Fixes.Slow
	case errors.As(err, new(x509.UnknownAuthorityError)):
		explained.Fix = e.Fixes.UnknownCA
	case errors.As(err, new(x509.HostnameError)):
		explained.Fix = e.Fixes.Name
	case explained.Fix == "": // from NotTheAPI or TooMany
		explained.Fix = e.Fixes.URL
	}
	explained.Cause = fmt.Sprintf("GET %s: %.400s", target, secret.Remove(explained.Cause, e.Secret))
	return &explained
}
