package main

import (
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCallsInFlightGrowOnlyWhereNothingLimitsThem(t *testing.T) {
	const url = "http://model.test/v1"
	config := written(t, "config.yaml", "endpoints: [{models: ['*'], endpoint: '"+url+"', max_in_flight: 7}]")
	for flag, want := range map[string][2]int{
		"--prose=ignore":     {32, 128},
		"--max-in-flight=32": {32, 0},
		"--max-tokens=1000":  {32, 0},
		"--config=" + config: {7, 0},
	} {
		var flags replayFlags
		cmd := &cobra.Command{}
		cmd.SetContext(t.Context())
		flags.register(cmd)
		require.NoError(t, cmd.ParseFlags([]string{"--endpoint=" + url, flag}))
		settings, err := flags.load(cmd)
		require.NoError(t, err)
		got := settings.Engine.Endpoints[0]
		assert.Equal(t, want, [2]int{got.MaxInFlight, got.GrowInFlightTo}, flag)
	}
}
