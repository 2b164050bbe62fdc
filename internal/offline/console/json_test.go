package console_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/offline/console"
)

func TestLongJSONKeepsEveryCharacterAndEscapesEveryControl(t *testing.T) {
	want := slices.Repeat([]string{"é<\u202e\u009b", strings.Repeat("€\u202e", 5000)}, 50)
	var out strings.Builder
	require.NoError(t, console.JSON(&out, want))
	assert.False(t, strings.ContainsAny(out.String(), "\u202e\u009b"))
	assert.True(t, strings.HasPrefix(out.String(), "[\n  \"é<\\u202e\\u009b\",\n"))
	var got []string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &got))
	assert.True(t, slices.Equal(want, got))
}
