// Package secret removes credentials from text that is about to be shown.
package secret

import (
	"path/filepath"
	"regexp"
	"strings"
)

const (
	mask = "<secret>"
	// minLength is the shortest secret that is removed wherever it stands. Cutting
	// a stand-in such as "x" out of every word would spell it out.
	minLength = 8
	// tokenForm is how messages show the form of a Proxmox token.
	tokenForm = "@REALM!NAME=SECRET"
)

// credentials matches each form of credential. Its groups hold what stays in front of the mask.
var credentials = regexp.MustCompile(strings.Join([]string{
	`((?:@|%40)[\w.-]+\\?(?:!|%21)[\w.-]+(?:=|%3[Dd]))[^\s"'<,;:]+`, // a Proxmox token, also escaped for a URL or a shell
	`(\bBearer )[\w.~+/=:-]{8,}`,
	`\beyJ[\w-]{8,}\.[\w.-]*`,   // a JSON Web Token, as a service account has
	`(://[^\s/:@]*:)[^\s/]+(@)`, // the password of a URL
	`-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*)`,
	// For these faults in a kubeconfig or a plugin's output, client-go prints all that is around them.
	`(duplicate name ".*?" in list: |(?:invalid|unsupported) map key:? |Object '\w+' is missing in )(?s:.*)`,
}, "|"))

var uuid = regexp.MustCompile(`(?i)^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// Remove masks each known secret in text, and all that has the form of a
// credential. Call it before text is shortened, which could cut a secret in two.
func Remove(text string, known ...string) string {
	for _, s := range known {
		switch {
		case len(s) >= minLength:
			text = strings.ReplaceAll(text, s, mask)
		case s != "":
			text = strings.NewReplacer("="+s, "="+mask, "Bearer "+s, "Bearer "+mask).Replace(text)
		}
	}
	return credentials.ReplaceAllStringFunc(text, func(match string) string {
		if match == tokenForm {
			return match
		}
		return credentials.ReplaceAllString(match, "${1}${2}${3}${5}"+mask+"${4}")
	})
}

// RemoveFromFileError is Remove for the error of a token file that cannot be
// read, whose path may be the token itself, or its secret alone.
func RemoveFromFileError(text, path string) string {
	name := filepath.Base(path)
	if i := strings.LastIndexAny(name, "=:"); i >= 0 {
		return Remove(text, name[i+1:])
	}
	if uuid.MatchString(name) {
		return Remove(text, name)
	}
	return Remove(text)
}
