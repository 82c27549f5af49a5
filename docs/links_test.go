package docs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	fencedCode  = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode  = regexp.MustCompile("`[^`\n]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingText = regexp.MustCompile(`(?m)^#+ +(.*?)\s*$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// prose returns a page without its blocks of code.
func prose(t *testing.T, page string) string {
	t.Helper()
	data, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedCode.ReplaceAllString(string(data), "")
}

// anchors names a page's headings as GitHub does.
func anchors(text string) map[string]bool {
	found := map[string]bool{}
	for _, heading := range headingText.FindAllStringSubmatch(text, -1) {
		stem := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-")
		anchor := stem
		for n := 1; found[anchor]; n++ {
			anchor = fmt.Sprint(stem, "-", n)
		}
		found[anchor] = true
	}
	return found
}

func pagesLike(t *testing.T, patterns ...string) (pages []string) {
	t.Helper()
	for _, pattern := range patterns {
		found, err := filepath.Glob(pattern)
		if err != nil || found == nil {
			t.Fatalf("no page is like %s (%v)", pattern, err)
		}
		pages = append(pages, found...)
	}
	return pages
}

func TestLinksResolve(t *testing.T) {
	links := 0
	for _, page := range pagesLike(t, "../*.md", "*.md", "*/*.md") {
		for _, link := range linkTarget.FindAllStringSubmatch(inlineCode.ReplaceAllString(prose(t, page), ""), -1) {
			if strings.Contains(link[1], "://") {
				continue
			}
			links++
			file, anchor, _ := strings.Cut(link[1], "#")
			target := page
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s: %v", page, link[1], err)
			} else if anchor != "" && !anchors(prose(t, target))[anchor] {
				t.Errorf("%s links to %s, but no heading has that name", page, link[1])
			}
		}
	}
	if links == 0 {
		t.Error("found no link")
	}
}

func TestTheContentsLeadToEveryPage(t *testing.T) {
	contents := prose(t, "README.md")
	for _, page := range pagesLike(t, "*.md", "dev/*.md") {
		if page != "README.md" && !strings.Contains(contents, "("+filepath.ToSlash(page)+")") {
			t.Errorf("docs/README.md has no link to %s", page)
		}
	}
}
