package main

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/flippoint/flippoint/internal/engine"
	"github.com/flippoint/flippoint/internal/engine/provider"
	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake/extract"
	"github.com/flippoint/flippoint/internal/offline"
)

// configFlags find the processor's block in a file.
type configFlags struct{ offline.ConfigFile }

func (f *configFlags) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Path, "config", "", "a collector config, or just the processor's block, in `FILE`")
	cmd.Flags().StringVar(&f.Processor, "processor", "", "the processor's `ID`, when the config has several")
}

// stepFlags are for every command that reads steps: how they are read, and how often each is asked.
type stepFlags struct {
	configFlags
	samples         int
	tools           []string
	stop            []string
	temperature     float64
	agentAttributes []string
}

func (f *stepFlags) register(cmd *cobra.Command) {
	f.configFlags.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.samples, "samples", 5, "fresh answers to draw for each step")
	flags.StringArrayVar(&f.tools, "tools", nil, "tool schemas that were not recorded, as `[AGENT=]FILE`; repeatable")
	flags.StringArrayVar(&f.stop, "stop", nil, "a stop sequence that was not recorded, as `TEXT`, in which \\n is a line break; repeatable")
	flags.Float64Var(&f.temperature, "temperature", 0, "the agent's temperature, where none was recorded")
	flags.StringSliceVar(&f.agentAttributes, "agent-attribute", nil, "the attribute `KEY` that names an agent, such as a graph's node")
}

// redefineSamples is for a command to which --samples means something else.
func (f *stepFlags) redefineSamples(cmd *cobra.Command, samples int, usage string) {
	flag := cmd.Flags().Lookup("samples")
	f.samples, flag.DefValue, flag.Usage = samples, strconv.Itoa(samples), usage
}

// load lays the flags that were given over the config.
func (f *stepFlags) load(cmd *cobra.Command) (*offline.Settings, error) {
	config, err := f.Load(cmd.Context())
	if err != nil {
		return nil, err
	}
	if cmd.Flags().Changed("samples") {
		config.Engine.Samples = f.samples
	}
	var named []extract.AgentConfig
	all := extract.AgentConfig{Name: "*"}
	for _, tools := range f.tools {
		switch agent, file := offline.AgentFile(tools); {
		case agent != "":
			named = append(named, extract.AgentConfig{Name: agent, ToolsFile: file})
		case all.ToolsFile != "":
			return nil, errors.New("--tools names two files for every agent; give each as AGENT=FILE")
		default:
			all.ToolsFile = file
		}
	}
	for _, stop := range f.stop {
		all.Stop = append(all.Stop, strings.ReplaceAll(stop, `\n`, "\n"))
	}
	if cmd.Flags().Changed("temperature") {
		all.Temperature = &f.temperature
	}
	reading := &config.Intake.Ingest
	if all.ToolsFile != "" || all.Stop != nil || all.Temperature != nil {
		named = append(named, all)
	}
	reading.Agents = append(named, reading.Agents...)
	reading.AgentAttributes = append(f.agentAttributes, reading.AgentAttributes...)
	return config, nil
}

// replayFlags are for every command that calls a model: where the prompts go, and how they are changed.
type replayFlags struct {
	stepFlags
	endpoint, api, prose               string
	maxInFlight                        int
	maxTokens                          int64
	recorded                           bool
	system, systemAppend, replaceTools []string
	// change is whole once load has read its files.
	change offline.WhatIf
}

func (f *replayFlags) register(cmd *cobra.Command) {
	f.stepFlags.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.endpoint, "endpoint", "", "the base `URL` to which every model's prompts go, in place of the config's endpoints")
	flags.StringVar(&f.api, "api", "", "the endpoint's `API`, for --model and for steps that do not name theirs: chat (the default), responses, anthropic, gemini or bedrock")
	flags.IntVar(&f.maxInFlight, "max-in-flight", 0, "the most calls at once to an endpoint (default: as in --config, or else 32, which can grow to 128 without --max-tokens)")
	flags.StringVar(&f.prose, "prose", "judge", "how prose is compared: judge, or ignore to count it as equal")
	flags.BoolVar(&f.recorded, "recorded-sampling", false, "sample as production did, however low its temperature, top_p or top_k")
	flags.Int64Var(&f.maxTokens, "max-tokens", 0, "the most tokens to spend in all; 0 is no cap")
	flags.StringVar(&f.change.Model, "model", "", "ask the model with this `NAME` in place of the recorded one")
	flags.StringArrayVar(&f.system, offline.System, nil, "replace the instructions with the text in `[AGENT=]FILE`; repeatable")
	flags.StringArrayVar(&f.systemAppend, offline.SystemAppend, nil, "add the text in `[AGENT=]FILE` to the instructions; repeatable")
	flags.StringArrayVar(&f.replaceTools, offline.ReplaceTools, nil, "replace the tools with the JSON array in `[AGENT=]FILE`; repeatable")
}

func (f *replayFlags) load(cmd *cobra.Command) (*offline.Settings, error) {
	config, err := f.stepFlags.load(cmd)
	if err != nil {
		return nil, err
	}
	given, analysis := cmd.Flags().Changed, &config.Engine
	switch {
	case f.maxTokens < 0:
		return nil, errors.New("--max-tokens must not be negative")
	case given("model") && strings.TrimSpace(f.change.Model) == "":
		return nil, errors.New("--model needs a name")
	case f.endpoint != "":
		analysis.Endpoints = []provider.EndpointConfig{offline.NamedEndpoint(f.endpoint, genai.API(f.api), analysis.Endpoints)}
	case len(analysis.Endpoints) == 0:
		return nil, errors.New("say where the prompts may go, with --endpoint URL (such as https://api.openai.com/v1) or a --config that lists endpoints")
	case given("api"):
		return nil, errors.New("--api goes with --endpoint; in a config, each endpoint has its own api")
	}
	for i := range analysis.Endpoints {
		endpoint := &analysis.Endpoints[i]
		if given("max-in-flight") {
			endpoint.MaxInFlight = f.maxInFlight
		}
		// Each call in flight could cost more than it reserved, so a cap keeps them few.
		if given("max-in-flight") || f.maxTokens > 0 {
			endpoint.GrowInFlightTo = 0
		}
	}
	if given("prose") {
		analysis.Decision.Prose = f.prose
	}
	if f.recorded {
		analysis.Temperature = engine.TemperatureRecorded
	}
	if given("model") {
		f.change.API = genai.API(f.api)
	}
	return config, errors.Join(
		f.change.Add(offline.System, f.system),
		f.change.Add(offline.SystemAppend, f.systemAppend),
		f.change.Add(offline.ReplaceTools, f.replaceTools),
	)
}
