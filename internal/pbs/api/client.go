package api

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/words"
)

// TokenVariable is the environment variable that can hold the token.
const TokenVariable = "PVESTACK_PBS_TOKEN"

const (
	fixURL  = "check that the URL is the backup server's API itself, such as https://HOST:8007, and not a login page or proxy in front of it"
	fixSlow = "check the load on the backup server and its disks, and on it: systemctl status proxmox-backup-proxy"
	fixPin  = "give --pbs.fingerprint (fingerprint in the config file) the one that proxmox-backup-manager cert info shows on the server"

	maxRefusalSize = 4 << 10
)

// Access says how to reach one server.
type Access struct {
	URL              *url.URL // scheme, host and port, and the prefix of /api2/json if there is one
	Token, TokenFile string
	CAFile           string
	Fingerprint      string
}

// The server wants a colon before the secret. The equals sign of Proxmox VE cannot be misread, so it is taken too.
var tokenForm = regexp.MustCompile(`^(?:PBSAPIToken[= ])?([^\s:/'\pC]+@[\w.-]+)!([\w.-]+)[:=]([!-~]+)$`)

// token is an API token. Its user and name are not secret.
type token struct{ user, name, secret string }

func (t token) id() string { return t.user + "!" + t.name }

// grant returns the commands that give the token a role. A token has only what both it and its user have.
func (t token) grant(path, role string) string {
	command := "proxmox-backup-manager acl update " + words.Shell(path) + " " + role + " --auth-id "
	return command + "'" + t.user + "' && " + command + "'" + t.id() + "'"
}

func (a Access) token() (t token, err error) {
	form := rest.TokenForm{Pattern: tokenForm, Example: "USER@REALM!NAME:SECRET", Variable: TokenVariable}
	t.user, t.name, t.secret, err = form.Read(a.TokenFile, a.Token)
	return t, err
}

// CheckToken reports whether the token can be read and has the right form.
func (a Access) CheckToken() error {
	_, err := a.token()
	return err
}

func (t token) endpoint(client *http.Client, u *url.URL) rest.Endpoint {
	return rest.Endpoint{
		Client: client, URL: u, Authorization: "PBSAPIToken=" + t.id() + ":" + url.PathEscape(t.secret), Secret: t.secret,
		Fixes: rest.Fixes{
			URL: fixURL, Slow: fixSlow, UnknownCA: fixPin, Name: fixPin,
			Fingerprint: "a renewal changes it; " + fixPin,
		},
		Refusal: t.refusal,
	}
}

func (t token) refusal(target string, reply *http.Response) *health.Error {
	reason, fix := health.Server, "see journalctl -u proxmox-backup-proxy on the backup server"
	cause := reply.Status
	switch code := reply.StatusCode; {
	case code == http.StatusUnauthorized:
		reason = health.Auth
		fix = fmt.Sprintf("check the secret of token %s, and that it has not expired: proxmox-backup-manager user list-tokens '%s'",
			t.id(), t.user)
	case code == http.StatusForbidden:
		reason, fix = health.Permission, "on the backup server, run: "+t.grant("/datastore", "DatastoreAudit")
	case code == http.StatusNotFound, code == http.StatusNotImplemented:
		reason, fix = health.NotFound, fixURL
	case code/100 == 3:
		reason, fix = health.Malformed, "redirects are not followed; "+fixURL
	case code == http.StatusBadRequest:
		// The server answers so whenever a handler fails, with the cause as plain text.
		text, _ := io.ReadAll(io.LimitReader(reply.Body, maxRefusalSize)) // a part of the cause is better than none
		cause += ": " + strings.TrimSpace(string(text))
	}
	return health.Errorf(reason, fix, "GET %s: %.300s", target, secret.Remove(cause, t.secret))
}
