package api

import (
	"regexp"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// TokenVariable is the environment variable that can hold the token.
const TokenVariable = "PVESTACK_PROXMOX_TOKEN"

var tokenForm = regexp.MustCompile(`^(?:PVEAPIToken=)?([^\s:/'\pC]+@[\w.-]+)!([\w.-]+)=([!-~]+)$`)

// token is an API token. Its user and name are not secret.
type token struct{ user, name, secret string }

func (t token) id() string     { return t.user + "!" + t.name }
func (t token) header() string { return "PVEAPIToken=" + t.id() + "=" + t.secret }

// grant returns the commands that give the token all it needs. A token with
// privilege separation has only what both it and its user have.
func (t token) grant() string {
	return "on a host, run: pveum acl modify / --users '" + t.user + "' --roles PVEAuditor && " +
		"pveum acl modify / --tokens '" + t.id() + "' --roles PVEAuditor"
}

// token reads the file anew on each call, so that a rotation needs no restart.
func (a Access) token() (token, error) {
	text, origin := a.Token, TokenVariable
	if a.TokenFile != "" {
		var err error
		text, err = textfile.Read(a.TokenFile, rest.MaxSecretSize)
		if err != nil {
			return token{}, health.Errorf(health.Auth, "give the path of a file that holds the token, and that the exporter's user can read",
				"cannot read the token file %s", secret.RemoveFromFileError(err.Error(), a.TokenFile))
		}
		origin = a.TokenFile
	}
	m := tokenForm.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return token{}, health.Errorf(health.Auth, "write it as one line, USER@REALM!NAME=SECRET, without quotes", "%s does not hold an API token", origin)
	}
	return token{user: m[1], name: m[2], secret: m[3]}, nil
}

// CheckToken reports whether the token can be read and has the right form.
func (a Access) CheckToken() error {
	_, err := a.token()
	return err
}
