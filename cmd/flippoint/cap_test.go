package main

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/offline/analyze"
	"github.com/flippoint/flippoint/internal/testkit/airline"
)

func TestACapThatPaysForNoStepNamesOneThatDoes(t *testing.T) {
	data := airline.Synthetic(1, 2)
	spans := export(t, data, 2)
	for _, ignoreN := range []bool{false, true} {
		model := airlineModel(data, never)
		model.IgnoreN = ignoreN
		args := []string{"analyze", "-", serve(t, model), "--json", "--max-tokens"}
		starved := flippoint(t.Context(), spans, append(args, "3000")...)
		assert.Contains(t, starved.stderr, "because 3,000 tokens paid for no whole step")
		advice := regexp.MustCompile(`Try --max-tokens (\d+)\.`).FindStringSubmatch(starved.stderr)
		require.NotNil(t, advice)

		fed := flippoint(t.Context(), spans, append(args, advice[1])...)
		assert.Positive(t, decoded[analyze.Report](t, fed.stdout).Scored)
		assert.NotContains(t, fed.stderr, "Nothing was scored")
	}
}
