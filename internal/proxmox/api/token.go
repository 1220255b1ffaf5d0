package api

import (
	"regexp"

	"github.com/pvestack/pvestack_exporter/internal/proxmox/rest"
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

func (a Access) token() (t token, err error) {
	form := rest.TokenForm{Pattern: tokenForm, Example: "USER@REALM!NAME=SECRET", Variable: TokenVariable}
	t.user, t.name, t.secret, err = form.Read(a.TokenFile, a.Token)
	return t, err
}

// CheckToken reports whether the token can be read and has the right form.
func (a Access) CheckToken() error {
	_, err := a.token()
	return err
}
