package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlock    = regexp.MustCompile("(?s)```.*?```")
	relativeLink = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation  = regexp.MustCompile(`[^\w -]`)
)

// readProse returns a page without its code blocks, whose comments would look like headings.
func readProse(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlock.ReplaceAllString(string(page), "")
}

// anchors returns the anchors that GitHub gives to a page's headings.
func anchors(page string) []string {
	var all []string
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		title := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
		all = append(all, strings.ReplaceAll(title, " ", "-"))
	}
	return all
}

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob("*.md")
	if len(pages) == 0 {
		t.Fatalf("the manual has no page: %v", err)
	}
	return pages
}

func TestEveryRelativeLinkResolves(t *testing.T) {
	for _, page := range append(manualPages(t), "../README.md", "../CHANGELOG.md") {
		for _, match := range relativeLink.FindAllStringSubmatch(readProse(t, page), -1) {
			file, anchor := match[1], match[2]
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s has a broken link: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(readProse(t, target)), anchor) {
				t.Errorf("%s links to #%s, which %s lacks", page, anchor, target)
			}
		}
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	readme := readProse(t, "../README.md")
	for _, page := range manualPages(t) {
		if !strings.Contains(readme, "](docs/"+page+")") {
			t.Errorf("the README does not link to docs/%s", page)
		}
	}
}

// Rule files of earlier releases link to runbooks on these pages. A browser that does not find the anchor shows the top of the page.
func TestPagesThatHeldRunbooksBeginWithALinkToThem(t *testing.T) {
	for _, page := range []string{"alerts.md", "backups.md", "ceph.md", "gameservers.md", "ha.md", "health.md"} {
		paragraphs := strings.Split(readProse(t, page), "\n\n")
		if len(paragraphs) < 2 || !strings.Contains(paragraphs[1], "](runbooks.md") {
			t.Errorf("the first paragraph of %s does not link to the runbooks", page)
		}
	}
}
