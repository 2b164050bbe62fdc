package evolve

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/flippoint/flippoint/internal/record"
)

var (
	notInSlug = regexp.MustCompile(`[^a-z0-9]+`)
	// Lite ends the front matter at any three dashes, and a value at any line break.
	dashes = regexp.MustCompile(`-{3,}`)
	// liteFile allows for the line ends and the byte order mark that an editor or git may add.
	liteFile = regexp.MustCompile(`(?s)^\x{FEFF}?---(.*?)---(.*?)(?:\n## Rationale.*)?$`)
	liteID   = regexp.MustCompile(`(?m)^` + idKey + `:\s*(\S+)`)
)

// ToLite exports to an Evolve Lite folder, usually .evolve, as one Markdown file a guideline.
func ToLite(root string, guidelines []record.Guideline) (done Outcome, err error) {
	folder := filepath.Join(root, "entities", "guideline")
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return done, err
	}
	held, err := readLite(folder)
	if err != nil {
		return done, err
	}
	flat := slices.Clone(guidelines)
	for i := range flat {
		flat[i].Content = oneLine(flat[i].Content)
	}
	add, remove, unchanged := plan(flat, held)
	done.Unchanged = unchanged
	for _, e := range remove {
		if err := os.Remove(e.handle); err != nil {
			return done, err
		}
		done.Removed++
	}
	for _, g := range add {
		if err := writeLite(folder, &g); err != nil {
			return done, err
		}
		done.Added++
	}
	return done, nil
}

func readLite(folder string) (held []entity, err error) {
	names, err := fs.Glob(os.DirFS(folder), "*.md")
	for _, name := range names {
		e := entity{handle: filepath.Join(folder, name)}
		text, err := os.ReadFile(e.handle)
		if err != nil {
			return nil, err
		}
		if parts := liteFile.FindSubmatch(text); parts != nil {
			if id := liteID.FindSubmatch(parts[1]); id != nil {
				e.guidelineID = string(id[1])
			}
			e.content = oneLine(string(parts[2]))
			held = append(held, e)
		}
	}
	return held, err
}

func writeLite(folder string, g *record.Guideline) error {
	trigger := dashes.ReplaceAllString(oneLine(cmp.Or(g.Metadata.Trigger, g.Content)), "-")
	text := fmt.Sprintf("---\ntype: guideline\ntrigger: %s\n%s: %s\n---\n\n%s\n", trigger, idKey, g.ID, g.Content)
	if g.Metadata.Rationale != "" {
		text += "\n## Rationale\n\n" + oneLine(g.Metadata.Rationale) + "\n"
	}
	slug := notInSlug.ReplaceAllString(strings.ToLower(g.Content), "-")
	slug = cmp.Or(strings.Trim(slug[:min(len(slug), 60)], "-"), "entity")
	// Like Lite itself, we number a name that is taken.
	path := filepath.Join(folder, slug+".md")
	for n := 2; exists(path); n++ {
		path = filepath.Join(folder, fmt.Sprintf("%s-%d.md", slug, n))
	}
	// An agent may be reading the folder, and must not find half a guideline.
	partial := path + ".tmp"
	if err := os.WriteFile(partial, []byte(text), 0o644); err != nil {
		return err
	}
	return os.Rename(partial, path)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}
