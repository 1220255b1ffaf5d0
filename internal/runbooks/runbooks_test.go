package runbooks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestMarkdownBecomesHTML(t *testing.T) {
	const markdown = "### PvestackFull\n\nSee `a<b` and [the rules](alerts.md#thresholds).\n\n```sh\n# all\nls >list\n```\n"
	const want = `<h3 id="pvestackfull">PvestackFull</h3>
<p>See <code>a&lt;b</code> and the rules (<code>docs/alerts.md</code>).</p>
<pre># all
ls &gt;list</pre>
`
	if got := toHTML(markdown); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestRunbooksUseOnlyTheMarkdownThatIsKnown(t *testing.T) {
	reply := httptest.NewRecorder()
	Serve(reply, httptest.NewRequest(http.MethodGet, "/runbooks", nil))
	page := reply.Body.String()
	if !strings.Contains(page, `<h3 id="pvestackhostoffline">`) {
		t.Error("the page lacks the anchor of PvestackHostOffline")
	}
	for _, markup := range []string{"`", "](", "**", "<p>|", "<p>- "} {
		if _, rest, found := strings.Cut(page, markup); found {
			t.Errorf("the page still has %q, before: %.80s", markup, rest)
		}
	}
}
