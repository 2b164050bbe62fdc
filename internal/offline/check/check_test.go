package check

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/internal/genai"
	"github.com/flippoint/flippoint/internal/intake"
	"github.com/flippoint/flippoint/internal/intake/buffer"
	"github.com/flippoint/flippoint/internal/intake/tracefile"
	"github.com/flippoint/flippoint/internal/offline"
	"github.com/flippoint/flippoint/internal/offline/spill"
	"github.com/flippoint/flippoint/internal/testkit/airline"
)

func usual() plan {
	config := &offline.Settings{SamplingPercentage: 5}
	config.Engine.Samples, config.Budget.TokensPerHour = 5, 1e6
	return plan{Options: Options{FlipRate: 0.14}, Settings: config}
}

// checked reads 40 runs whose messages all come, as log events, after the last span.
func checked(maxBytes int64) (report Report, intakes int, err error) {
	data, s := airline.Synthetic(1, 40), newCounter(usual())
	reader := spill.Reader{MaxBytes: maxBytes, NewIntake: func() (*intake.Intake, error) {
		intakes++
		return intake.New(intake.DefaultConfig(), buffer.Limits{}, componenttest.NewNopTelemetrySettings())
	}}
	err = reader.Read(func(sink tracefile.Sink) error {
		var logs []plog.Logs
		for i := range 40 {
			td := data.Run(i).Traces(time.Unix(1e9+60*int64(i), 0))
			logs = append(logs, airline.MoveContent(td))
			sink.Traces(td)
		}
		for _, ld := range logs {
			sink.Logs(ld)
		}
		return nil
	}, s.AddPart)
	return s.Report(), intakes, err
}

func TestTheDiskChangesNoResult(t *testing.T) {
	want, intakes, err := checked(1 << 40)
	require.NoError(t, err)
	assert.Equal(t, []int{1, 40, want.Steps}, []int{intakes, want.Runs, want.Replayable})

	got, intakes, err := checked(0)
	require.NoError(t, err)
	assert.Equal(t, 40, intakes, "with no room, each trace is read alone")
	assert.Equal(t, want, got)

	t.Setenv("TMPDIR", t.TempDir()+"/missing")
	_, _, err = checked(0)
	assert.ErrorContains(t, err, "TMPDIR")
}

func TestSettingsThatCannotBeSentAreNamedOnce(t *testing.T) {
	s := newCounter(usual())
	for _, name := range []string{"run_tag", "beam_width", "run_tag", "the user's words"} {
		request := genai.Request{Model: "m", Params: genai.Params{Other: []genai.Setting{{Name: name, JSON: "1"}}}}
		s.Add(genai.Run{Steps: []genai.Step{{Load: func() (*genai.Exchange, error) { return &genai.Exchange{Request: request}, nil }}}})
	}
	agent := s.Report().Agents[0]
	assert.Equal(t, map[genai.Reason]int{genai.UnknownSetting: 4}, agent.Skipped)
	assert.Equal(t, []string{"beam_width", "run_tag"}, agent.Unsendable)
}

func TestAQuietAgentLeavesItsBudgetToABusyOne(t *testing.T) {
	p := usual()
	p.FlipRate = 0.02 // whose doubling takes longer than the shortest window
	s := newCounter(p)
	// In one hour, steps of 920 tokens: 5% of them are 100 and 1,000 steps, against a budget of 1,000.
	for agent, steps := range map[string]int{"quiet": 2000, "busy": 20_000} {
		for i := range steps {
			s.Add(genai.Run{Steps: []genai.Step{{
				Source: genai.Source{Agent: agent},
				Start:  time.Unix(1e9+3600*int64(i%2), 0),
				Usage:  genai.Usage{Input: 174, Output: 10},
				Load:   func() (*genai.Exchange, error) { return &genai.Exchange{}, nil },
			}}})
		}
	}
	agents := s.Report().Agents
	busy, quiet := agents[0].Detection, agents[1].Detection
	assert.Equal(t, []string{"budget", "sampling"}, []string{busy.LimitedBy, quiet.LimitedBy})
	assert.InDelta(t, 900, float64(busy.Steps)/busy.Hours, 0.01)
	assert.InDelta(t, 100, float64(quiet.Steps)/quiet.Hours, 0.01)
}

// day is a day of runs of twelve steps of 5,000 tokens, with so many turns to a conversation.
func day(p plan, runs, turns int) Report {
	s := newCounter(p)
	for i := range runs {
		run := genai.Run{ConversationID: fmt.Sprint(i / turns), Steps: make([]genai.Step, 12)}
		for k := range run.Steps {
			run.Steps[k] = genai.Step{
				Start: time.Unix(int64(1e9+86400*i/(runs-1)), 0), Usage: genai.Usage{Input: 4900, Output: 100},
				Load: func() (*genai.Exchange, error) { return &genai.Exchange{}, nil },
			}
		}
		s.Add(run)
	}
	return s.Report()
}

func TestTheRecommendationDoesWhatItSays(t *testing.T) {
	for runs, percentage := range map[int]float64{200: 100, 5000: 10} {
		before := day(usual(), runs, 1)
		recommended, p := before.Recommended, usual()
		assert.InDelta(t, percentage, recommended.SamplingPercentage, 0)
		p.SamplingPercentage, p.Budget.TokensPerHour = recommended.SamplingPercentage, recommended.TokensPerHour
		after := day(p, runs, 1).Agents[0].Detection
		assert.InDelta(t, recommended.Hours, after.Hours, 1e-9)
		assert.Less(t, after.Hours, before.Agents[0].Detection.Hours/2)

		p.Budget.TokensPerHour /= 2
		assert.Greater(t, day(p, runs, 1).Agents[0].Detection.Hours, max(goalHours, after.Hours), "half as much is too little")
	}
}

func TestNoDetectionIsSoonerThanTheShortestWindow(t *testing.T) {
	p := usual()
	p.RunsPerHour, p.Budget.TokensPerHour = 1e6, 1e12
	d := day(p, 50, 1).Agents[0].Detection
	assert.Equal(t, []any{1.0, "window"}, []any{d.Hours, d.LimitedBy})
}

func TestTurnsOfAConversationAreWorthLessThanRuns(t *testing.T) {
	needed := func(percentage float64, turns int) float64 {
		p := usual()
		p.SamplingPercentage, p.Budget.TokensPerHour = percentage, 1e12
		return float64(day(p, 200, turns).Agents[0].Detection.Steps)
	}
	// With a correlation of 0.2, a cluster of m steps inflates the variance by 1 + 0.2 (m - 1).
	assert.InEpsilon(t, (1+0.2*59)/(1+0.2*11), needed(100, 5)/needed(100, 1), 0.01)
	assert.InEpsilon(t, 1, needed(0.1, 5)/needed(0.1, 1), 0.02, "thin sampling seldom takes two turns of one")
}
