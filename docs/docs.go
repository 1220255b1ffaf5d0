// Package docs holds the page of the manual that the exporter serves itself.
package docs

import _ "embed"

//go:embed runbooks.md
var runbooks string

// Runbooks returns the runbooks of the alerts, as Markdown.
func Runbooks() string { return runbooks }
