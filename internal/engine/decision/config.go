package decision

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/genai"
)

// The values of Config.Prose.
const (
	ProseJudge  = "judge"
	ProseIgnore = "ignore"
)

// Config says what counts as a changed decision.
type Config struct {
	// Prose is ProseJudge or ProseIgnore.
	Prose string `mapstructure:"prose"`
	// IgnoreArguments holds paths that never count, in any tool or JSON reply.
	// A path may begin with a tool's name.
	IgnoreArguments []string `mapstructure:"ignore_arguments"`
	// Tools holds overrides by tool name.
	Tools map[string]ToolConfig `mapstructure:"tools"`
}

// ToolConfig says what a tool does, and overrides how its arguments compare. Each list holds paths.
type ToolConfig struct {
	// ReadOnly says that a call changes nothing. Nil leaves that to the tool's own hint.
	ReadOnly        *bool    `mapstructure:"read_only"`
	IgnoreArguments []string `mapstructure:"ignore_arguments"`
	// ProseArguments are prose, whatever they look like.
	ProseArguments []string `mapstructure:"prose_arguments"`
	// ExactArguments are never prose.
	ExactArguments []string `mapstructure:"exact_arguments"`
	// UnorderedArguments are arrays whose order does not count.
	UnorderedArguments []string `mapstructure:"unordered_arguments"`
}

// DefaultConfig sends prose to the judge and ignores no argument.
func DefaultConfig() Config { return Config{Prose: ProseJudge} }

// Validate reports every bad key.
func (c Config) Validate() error {
	var errs []error
	if c.Prose != ProseJudge && c.Prose != ProseIgnore {
		errs = append(errs, fmt.Errorf("prose: %q is neither %q nor %q", c.Prose, ProseJudge, ProseIgnore))
	}
	check := func(key string, paths []string) {
		for _, p := range paths {
			if !parsePattern(p).valid() {
				errs = append(errs, fmt.Errorf("%s: %q is no argument path, such as request_id or items[].note", key, p))
			}
		}
	}
	check("ignore_arguments", c.IgnoreArguments)
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		tool, key := c.Tools[name], "tools::"+name+"::"
		check(key+"ignore_arguments", tool.IgnoreArguments)
		check(key+"prose_arguments", tool.ProseArguments)
		check(key+"exact_arguments", tool.ExactArguments)
		check(key+"unordered_arguments", tool.UnorderedArguments)
		for _, p := range tool.ProseArguments {
			if slices.Contains(tool.ExactArguments, p) {
				errs = append(errs, fmt.Errorf("%sprose_arguments: %q is also under exact_arguments", key, p))
			}
		}
	}
	return errors.Join(errs...)
}

// ReadOnly reports whether the tool only reads. One of which nothing says so counts as writing.
func (c Config) ReadOnly(tool genai.Tool) bool {
	if set := c.Tools[tool.Name].ReadOnly; set != nil {
		return *set
	}
	return tool.ReadOnly
}

// pattern matches the keys that lead to an argument. Arrays add no key, each
// element is a glob, and "**" stands for any number of keys.
type pattern []string

func parsePattern(s string) pattern {
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(s), "[]", ""), ".")
}

func (p pattern) valid() bool {
	return !slices.ContainsFunc(p, func(glob string) bool {
		// Brackets would be read as a character class by us and as an index by the user.
		_, err := path.Match(glob, "")
		return glob == "" || err != nil || strings.Contains(glob, "[")
	})
}

func (p pattern) matches(keys []string) bool {
	switch {
	case len(p) == 0:
		return len(keys) == 0
	case p[0] == "**":
		return p[1:].matches(keys) || len(keys) > 0 && p.matches(keys[1:])
	case len(keys) == 0:
		return false
	}
	ok, _ := path.Match(p[0], keys[0])
	return (ok || p[0] == "*") && p[1:].matches(keys[1:])
}

// anyMatches reports whether the keys lead to an argument that one of the configured paths names.
func anyMatches(paths, keys []string) bool {
	return slices.ContainsFunc(paths, func(p string) bool { return parsePattern(p).matches(keys) })
}

// Rules compares answers. It is safe for concurrent use.
type Rules struct{ config Config }

// New returns the rules of a valid Config.
func New(config Config) *Rules { return &Rules{config} }
