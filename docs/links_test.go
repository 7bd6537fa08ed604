// Package docs holds the manual, and the test of its links.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock   = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan    = regexp.MustCompile("`[^`\n]*`")
	inlineLink  = regexp.MustCompile(`\]\(([^)\s]*)[^)]*\)`)
	heading     = regexp.MustCompile(`(?m)^#{1,6} +(.*?) *\r?$`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
	// pageMention is how code, YAML and the Makefile name a page. The path of a URL is not one.
	pageMention = regexp.MustCompile(`(?:^|[^/\w])(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
)

// anchors returns those that GitHub gives a page's headings. A second "Lint" is "lint-1".
func anchors(page string) (found []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		title := strings.ToLower(inlineLink.ReplaceAllString(match[1], ""))
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-")
		repeats := seen[anchor]
		seen[anchor]++
		if repeats > 0 {
			anchor = fmt.Sprintf("%s-%d", anchor, repeats)
		}
		found = append(found, anchor)
	}
	return found
}

// link points from one file of the repository to another. Its paths are from the top.
type link struct{ from, to, anchor string }

func linksIn(name, text string) (links []link) {
	if path.Ext(name) != ".md" {
		for _, match := range pageMention.FindAllStringSubmatch(text, -1) {
			to, anchor, _ := strings.Cut(match[1], "#")
			links = append(links, link{name, to, anchor})
		}
		return links
	}
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(text, ""), "")
	for _, match := range inlineLink.FindAllStringSubmatch(prose, -1) {
		switch to, anchor, _ := strings.Cut(match[1], "#"); {
		case strings.Contains(to, ":"):
			// Another site, which no test may depend on.
		case to == "":
			links = append(links, link{name, name, anchor})
		default:
			links = append(links, link{name, path.Join(path.Dir(name), to), anchor})
		}
	}
	return links
}

func allLinks(t *testing.T, repository fs.FS) (links []link) {
	t.Helper()
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && isNotSource(name) {
			return fs.SkipDir
		}
		if entry.IsDir() || !mayHaveLinks(name) {
			return nil
		}
		text, err := fs.ReadFile(repository, name)
		links = append(links, linksIn(name, string(text))...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return links
}

func isNotSource(folder string) bool {
	name := path.Base(folder)
	isHidden := folder != "." && strings.HasPrefix(name, ".")
	return isHidden || slices.Contains([]string{"bin", "dist", "testdata"}, name)
}

// mayHaveLinks leaves this file out, whose dead links are on purpose.
func mayHaveLinks(name string) bool {
	isText := name == "Makefile" || slices.Contains([]string{".md", ".go", ".yaml", ".yml", ".sh"}, path.Ext(name))
	return isText && name != "docs/links_test.go"
}

func deadLinks(t *testing.T, repository fs.FS) (dead []string) {
	t.Helper()
	for _, l := range allLinks(t, repository) {
		if _, err := fs.Stat(repository, l.to); err != nil {
			dead = append(dead, fmt.Sprintf("%s: there is no %s", l.from, l.to))
			continue
		}
		if l.anchor == "" {
			continue
		}
		if page, err := fs.ReadFile(repository, l.to); err != nil || !slices.Contains(anchors(string(page)), l.anchor) {
			dead = append(dead, fmt.Sprintf("%s: %s has no heading #%s", l.from, l.to, l.anchor))
		}
	}
	return dead
}

func TestEveryLinkAndAnchorLeadsSomewhere(t *testing.T) {
	for _, dead := range deadLinks(t, os.DirFS("..")) {
		t.Error(dead)
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	repository := os.DirFS("..")
	pages, err := fs.Glob(repository, "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages: %v", err)
	}
	links := allLinks(t, repository)
	for _, page := range pages {
		if !slices.Contains(links, link{from: "README.md", to: page}) {
			t.Errorf("README.md has no link to %s", page)
		}
	}
}

func TestDeadLinksAreFound(t *testing.T) {
	const page = "# The engine's `spec.x`\n## Twice\n## Twice\n```sh\n# comment\n```\n"
	for _, c := range []struct{ name, file, text, want string }{
		{"headings", "README.md", "[a](docs/a.md#the-engines-specx) [b](docs/a.md#twice-1) [c](docs)", ""},
		{"code and other sites", "README.md", "`[a](gone)` [b](https://example.com/#x)\n```\n[c](gone)\n```\n", ""},
		{"a missing page", "examples/x/README.md", "[`a`](../../docs/b.md)", "examples/x/README.md: there is no docs/b.md"},
		{"a missing picture", "README.md", `![a](a.png "title")`, "README.md: there is no a.png"},
		{"a heading of its own page", "README.md", "# One\n[a](#one) [b](#two)", "README.md: README.md has no heading #two"},
		{"a comment is no heading", "docs/b.md", "[a](a.md#comment)", "docs/b.md: docs/a.md has no heading #comment"},
		{"a message", "cmd/a.go", `"see docs/a.md, docs/b.md or https://example.com/docs/c.md"`, "cmd/a.go: there is no docs/b.md"},
		{"an example's comment", "examples/a.yaml", "# See docs/a.md#once.", "examples/a.yaml: docs/a.md has no heading #once"},
	} {
		t.Run(c.name, func(t *testing.T) {
			repository := fstest.MapFS{"docs/a.md": {Data: []byte(page)}, c.file: {Data: []byte(c.text)}}
			if got := strings.Join(deadLinks(t, repository), "\n"); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
