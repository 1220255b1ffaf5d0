package rest

import (
	"path/filepath"
	"regexp"
	"strings"

	"github.com/pvestack/pvestack_exporter/internal/health"
	"github.com/pvestack/pvestack_exporter/internal/secret"
	"github.com/pvestack/pvestack_exporter/internal/textfile"
)

// TokenForm says how one product writes an API token.
type TokenForm struct {
	Pattern  *regexp.Regexp // its groups are the user, the name and the secret
	Example  string
	Variable string // the environment variable that can hold one
}

// Read returns the parts of the token in a file or, without a file, in the variable's text.
// It reads the file anew on each call, so that a rotation needs no restart.
func (f TokenForm) Read(file, text string) (user, name, value string, err error) {
	origin := f.Variable
	if file != "" {
		origin = filepath.Base(file) // pages show these errors, and must not say where the token lies
		text, err = textfile.Read(file, maxSecretSize)
		if err != nil {
			cause := strings.ReplaceAll(err.Error(), file, origin)
			return "", "", "", health.Errorf(health.Auth, "give the path of a file that holds the token, and that the exporter's user can read",
				"cannot read the token file %s", secret.RemoveFromFileError(cause, file))
		}
	}
	m := f.Pattern.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return "", "", "", health.Errorf(health.Auth, "write it as one line, "+f.Example+", without quotes",
			"%s does not hold an API token", origin)
	}
	return m[1], m[2], m[3], nil
}
