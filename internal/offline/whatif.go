package offline

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/dialect"
	"github.com/flippoint/flippoint/internal/offline/console"
)

// The parts of a request that a file can change. Each is also the name of its flag.
const (
	System       = "system"
	SystemAppend = "system-append"
	ReplaceTools = "replace-tools"
)

// WhatIf is a change to try on recorded steps. Its JSON names the change, and holds none of its text.
type WhatIf struct {
	Model string `json:"model,omitempty"`
	// API is the one that the user chose for Model.
	API   genai.API `json:"api,omitempty"`
	Edits []Edit    `json:"edits,omitempty"`
}

// Edit is a file that changes one part of the requests of an agent, or of every agent.
type Edit struct {
	Part   string `json:"part"`
	Agent  string `json:"agent,omitempty"`
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	text   string
	tools  []genai.Tool
}

// AgentFile splits AGENT=FILE. A file that exists under the whole name is for every agent.
func AgentFile(argument string) (agent, file string) {
	agent, file, forOne := strings.Cut(argument, "=")
	if _, err := os.Stat(argument); !forOne || err == nil {
		return "", argument
	}
	return agent, file
}

// Add reads the files, each given as [AGENT=]FILE, that change a part.
func (w *WhatIf) Add(part string, arguments []string) (err error) {
	for _, argument := range arguments {
		e := Edit{Part: part}
		e.Agent, e.File = AgentFile(argument)
		if slices.ContainsFunc(w.Edits, func(other Edit) bool { return other.Part == part && other.Agent == e.Agent }) {
			return fmt.Errorf("--%s names two files for the same agents; give each as AGENT=FILE", part)
		}
		if e.text, err = ReadText(e.File); err == nil && part == ReplaceTools {
			e.tools, err = dialect.ReadToolsFile(e.File)
		}
		if err != nil {
			return fmt.Errorf("--%s: %w", part, err)
		}
		e.SHA256 = fmt.Sprintf("%x", sha256.Sum256([]byte(e.text)))
		w.Edits = append(w.Edits, e)
	}
	return nil
}

// Apply changes the steps in place. A file for an agent that has no step is an error, since
// a misspelled name would otherwise pass the recorded prompt off as the new one.
func (w *WhatIf) Apply(endpoints *provider.Endpoints, steps ...*genai.Step) error {
	agents := map[string]bool{}
	for _, step := range steps {
		agents[step.Agent] = true
		*step = endpoints.Changed(*step, provider.Change{
			Model: w.Model, API: w.API, System: w.edit(System, step.Agent).text,
			SystemAppend: w.edit(SystemAppend, step.Agent).text, Tools: w.edit(ReplaceTools, step.Agent).tools,
		})
	}
	for _, e := range w.Edits {
		if e.Agent != "" && !agents[e.Agent] {
			return fmt.Errorf("--%s: no step is by the agent %q; the agents are %.60q", e.Part, e.Agent, slices.Sorted(maps.Keys(agents)))
		}
	}
	return nil
}

// edit prefers an agent's own file to that for every agent.
func (w *WhatIf) edit(part, agent string) (found Edit) {
	for _, e := range w.Edits {
		if e.Part == part && e.Agent == agent {
			return e
		} else if e.Part == part && e.Agent == "" {
			found = e
		}
	}
	return found
}

// String gives the change as flags. It is empty when nothing changes.
func (w WhatIf) String() string {
	var flags []string
	if w.Model != "" {
		flags = append(flags, "--model "+w.Model)
	}
	if w.API != "" {
		flags = append(flags, "--api "+string(w.API))
	}
	for _, e := range w.Edits {
		flags = append(flags, "--"+e.Part+" "+strings.TrimPrefix(e.Agent+"="+e.File, "="))
	}
	return strings.Join(flags, " ")
}

// NoteUnusedTools names each tools file that no step takes a tool from. People give
// --tools to try new descriptions, and it never overrides those that were recorded.
func NoteUnusedTools(w io.Writer, config *Settings, steps ...*genai.Step) {
	var unused []string
	for _, agent := range config.Intake.Ingest.Agents {
		if agent.ToolsFile != "" && !slices.Contains(unused, agent.ToolsFile) {
			unused = append(unused, agent.ToolsFile)
		}
	}
	for _, step := range steps {
		if len(unused) == 0 || step.Skip != "" {
			continue
		}
		if exchange, err := step.Load(); err == nil {
			unused = slices.DeleteFunc(unused, func(file string) bool {
				return slices.ContainsFunc(exchange.Request.Tools, func(t genai.Tool) bool { return t.File == file })
			})
		}
	}
	for _, file := range unused {
		fmt.Fprintf(w, "The tools file %s had no effect: --tools only supplies schemas that were not recorded. To try other tools, use --replace-tools.\n", console.Safe(file))
	}
}
