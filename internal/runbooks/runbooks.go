// Package runbooks serves the page that the alerts link to.
package runbooks

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"

	"github.com/pvestack/pvestack_exporter/docs"
)

const style = `:root{color-scheme:light dark}body{font:16px/1.5 system-ui,sans-serif;max-width:52rem;margin:auto;padding:1rem}` +
	`pre{overflow-x:auto;padding:.75rem;background:#8882}h3{margin-top:2.5rem}h3:target{background:#fc04}`

var (
	codeSpan = regexp.MustCompile("`([^`]+)`")
	pageLink = regexp.MustCompile(`\[([^\]]+)\]\(([\w-]+\.md)[^)]*\)`)
)

// Serve answers with the runbooks. The anchor of each is its alert's name in lower case.
func Serve(w http.ResponseWriter, _ *http.Request) {
	hash := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+"'")
	fmt.Fprintf(w, `<!DOCTYPE html><html lang="en"><meta name="viewport" content="width=device-width">
<title>Runbooks of pvestack_exporter</title><style>%s</style>
%s</html>`, style, toHTML(docs.Runbooks()))
}

// toHTML knows only the Markdown that the runbooks use: headings, paragraphs, and shell commands without an empty line.
// The other pages of the manual are not served, so a link to one becomes its file name.
func toHTML(markdown string) string {
	var out strings.Builder
	for block := range strings.SplitSeq(html.EscapeString(strings.TrimSpace(markdown)), "\n\n") {
		if commands, ok := strings.CutPrefix(block, "```sh\n"); ok {
			fmt.Fprintf(&out, "<pre>%s</pre>\n", strings.TrimSuffix(commands, "\n```"))
			continue
		}
		if title := strings.TrimLeft(block, "#"); title != block {
			level := len(block) - len(title)
			title = strings.TrimSpace(title)
			anchor := strings.ReplaceAll(strings.ToLower(title), " ", "-")
			fmt.Fprintf(&out, "<h%d id=\"%s\">%s</h%[1]d>\n", level, anchor, title)
			continue
		}
		block = pageLink.ReplaceAllString(block, "$1 (`docs/$2`)")
		fmt.Fprintf(&out, "<p>%s</p>\n", codeSpan.ReplaceAllString(block, "<code>$1</code>"))
	}
	return out.String()
}
