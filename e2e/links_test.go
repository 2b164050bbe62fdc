package e2e

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// follow says what is wrong with a link in the page at from. It leaves other sites alone.
func follow(from, link string) error {
	target, err := url.Parse(link)
	if err != nil || target.IsAbs() {
		return err
	}
	path := from
	if target.Path != "" {
		path = filepath.Join(filepath.Dir(from), target.Path)
	}
	if _, err := os.Stat(path); err != nil || target.Fragment == "" {
		return err
	}
	page, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if anchors := parseMarkdown(string(page)).anchors; !slices.Contains(anchors, target.Fragment) {
		return fmt.Errorf("no such heading; there are %v", anchors)
	}
	return nil
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	for _, name := range repoFiles(t, ".md") {
		path := inRepo(t, name)
		for _, link := range parseMarkdown(readFile(t, path)).links {
			if err := follow(path, link); err != nil {
				t.Errorf("%s links to %s: %v", name, link, err)
			}
		}
	}
}

// Errors, comments and alerts name pages too, by their path from the root.
func TestDocsNamedInCodeExist(t *testing.T) {
	mention := regexp.MustCompile(`(?:[^/\w]|flippoint/blob/main/)(docs/[\w/-]+\.md(?:#[\w-]+)?)`)
	for _, name := range repoFiles(t, ".go", ".yaml", ".py", ".sh", ".html", ".conf", ".md") {
		if strings.Contains(name, "testdata/") {
			continue
		}
		for _, match := range mention.FindAllStringSubmatch(readFile(t, inRepo(t, name)), -1) {
			if err := follow(inRepo(t, "README.md"), match[1]); err != nil {
				t.Errorf("%s names %s: %v", name, match[1], err)
			}
		}
	}
}

func TestDocsLinkCheckFindsBrokenLinks(t *testing.T) {
	page := filepath.Join(t.TempDir(), "page.md")
	text := "# `Pass^k`, twice\n# Pass^k twice\n\n| a |\n|---|\n| [a](#passk-twice) [b](page.md#passk-twice-1) |\n\n" +
		"[c](#gone) ![d](gone.png) `[e](code.md)` [f](https://example.com/x)\n```\n# Gone\n```\n"
	require.NoError(t, os.WriteFile(page, []byte(text), 0o600))
	links := parseMarkdown(text).links
	require.Len(t, links, 5)
	assert.Equal(t, []string{"#gone", "gone.png"}, slices.DeleteFunc(links, func(link string) bool { return follow(page, link) == nil }))
}

// Names keep their spelling: a package's, a key's, and the released kafka-analyser.yaml and FLIPPOINT_ANALYSERS.
var strayWord = regexp.MustCompile(`(?im)(^|[ "])(instrumentation|analy[sz]er)s?([ ,;:"]|\.?$|\. )`)

func TestUsersReadTheGlossarysWords(t *testing.T) {
	for _, ending := range []string{".md", ".yaml", ".html", ".go"} {
		for _, name := range repoFiles(t, ending) {
			if strings.Contains(name, "testdata/") || strings.HasSuffix(name, "_test.go") {
				continue
			}
			text := strings.Replace(readFile(t, inRepo(t, name)), "often called an instrumentation", "", 1)
			if ending == ".go" {
				text = strings.Join(regexp.MustCompile(`"[^"\n]*"`).FindAllString(text, -1), "\n")
			}
			assert.Empty(t, strayWord.FindString(text), "%s: say emitter, or replica", name)
		}
	}
}
