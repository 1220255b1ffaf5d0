// Package health records whether each part of a source is up, and if not, why
// not and what to do about it.
package health

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// Reason is the kind of a failure. It is a label value, so the set is fixed.
type Reason string

// The reasons for a failure.
const (
	Auth        Reason = "auth"
	Malformed   Reason = "malformed"
	NotFound    Reason = "not_found"
	Permission  Reason = "permission"
	Server      Reason = "server"
	Skipped     Reason = "skipped"
	Timeout     Reason = "timeout"
	TLS         Reason = "tls"
	TooLarge    Reason = "too_large"
	Unreachable Reason = "unreachable"
)

// Reasons lists every Reason.
func Reasons() []Reason {
	return []Reason{Auth, Malformed, NotFound, Permission, Server, Skipped, Timeout, TLS, TooLarge, Unreachable}
}

// Error is a failure with its cause and its fix, both fit to show to a user.
type Error struct {
	Reason Reason
	Cause  string
	Fix    string

	// For a refusal by a server:
	Status     int           // its HTTP status
	RetryAfter time.Duration // how long it asks to be left alone
}

func (e *Error) Error() string { return e.Cause + "; " + e.Fix }

// Errorf returns an Error whose cause is formatted from its last arguments.
// These may come from a file or a server, so the cause loses its credentials
// and control characters.
func Errorf(reason Reason, fix, format string, args ...any) *Error {
	return &Error{Reason: reason, Cause: words.Printable(secret.Remove(fmt.Sprintf(format, args...))), Fix: fix}
}

// Status returns the HTTP status of the refusal in err, or 0 if there is none.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// Explain returns the Error in err. Any other error is taken to come from the
// network.
func Explain(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	if _, ok := errors.AsType[x509.HostnameError](err); ok {
		return Errorf(TLS, "connect by a name or address that the certificate lists", "%v", err)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return Errorf(TLS, "give the exporter the CA that signed the server's certificate, and check that it has not expired", "%v", err)
	}
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() || errors.Is(err, context.DeadlineExceeded) {
		return Errorf(Timeout, "check the server's load and the network between it and the exporter", "%v", err)
	}
	return Errorf(Unreachable, "check the address, and that the server runs and can be reached from the exporter", "%v", err)
}
