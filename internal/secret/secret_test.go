package secret_test

import (
	"testing"

	"github.com/pvestack/pvestack_exporter/internal/secret"
)

const uuid = "0b5e8f0c-6f1d-4c57-9d3a-2f6b1c7e8a90"

func TestFormsOfCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"open mon@pve!exporter=" + uuid + ": no such file":   "open mon@pve!exporter=<secret>: no such file",
		"401 PVEAPIToken=a.b@my-ldap!t=" + uuid[:20]:         "401 PVEAPIToken=a.b@my-ldap!t=<secret>",
		`unexpected 'mon@pve\!t=` + uuid + `'`:               `unexpected 'mon@pve\!t=<secret>'`,
		"/?t=mon%40pve%21t%3D" + uuid:                        "/?t=mon%40pve%21t%3D<secret>",
		`got "Authorization: Bearer abcdef.0123456789" here`: `got "Authorization: Bearer <secret>" here`,
		"stat eyJhbGciOiJSUzI1NiJ9.eyJzdWIiOiJhIn0.c2ln: no": "stat <secret>: no",
		"proxy http://me:p@ss@proxy:3128/a is down":          "proxy http://me:<secret>@proxy:3128/a is down",
		"key -----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n":     "key <secret>",
		`duplicate name "u" in list: [{u { [] hunter2 }}]`:   `duplicate name "u" in list: <secret>`,
		`Object 'Kind' is missing in '{"token": "a"}'`:       `Object 'Kind' is missing in <secret>`,
		`invalid map key: map[string]string{"token":"a"}`:    `invalid map key: <secret>`,
	} {
		got := secret.Remove(text)
		if got != want || secret.Remove(got) != want {
			t.Errorf("got %q, then %q, want %q", got, secret.Remove(got), want)
		}
	}
}

func TestOtherTextStays(t *testing.T) {
	for _, text := range []string{
		"write it as one line, USER@REALM!NAME=SECRET, without quotes",
		"pveum acl modify / --tokens 'mon@pve!exporter' --roles PVEAuditor",
		"GET https://[::1]:8006/api2/json/access/users/mon@pve: 500",
		"node a has the UUID " + uuid,
		"invalid bearer token",
	} {
		if got := secret.Remove(text, "", "x"); got != text {
			t.Errorf("got %q, want %q", got, text)
		}
	}
}

func TestKnownSecrets(t *testing.T) {
	if got := secret.Remove("no such token: "+uuid+", t=x, Bearer x, exit", uuid, "x"); got != "no such token: <secret>, t=<secret>, Bearer <secret>, exit" {
		t.Errorf("got %q", got)
	}
}

func TestTokenInPlaceOfItsFile(t *testing.T) {
	for path, want := range map[string]string{
		"/etc/mon@pve!t=" + uuid: "/etc/mon@pve!t=<secret>",
		"mon@pve=" + uuid:        "mon@pve=<secret>",
		"/etc/" + uuid:           "/etc/<secret>",
		"/run/" + uuid + "/tok":  "/run/" + uuid + "/tok",
	} {
		if got := secret.RemoveFromFileError(path+": no such file", path); got != want+": no such file" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
