package extract_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flippoint/flippoint/internal/genai"
)

func TestSkipReasonsPageListsEachReasonOnce(t *testing.T) {
	page, err := os.ReadFile("../../../docs/skip-reasons.md")
	require.NoError(t, err)
	var listed []genai.Reason
	for _, row := range regexp.MustCompile("(?m)^\\| `([^|]+)` \\| \\S").FindAllStringSubmatch(string(page), -1) {
		for name := range strings.SplitSeq(row[1], "`, `") {
			listed = append(listed, genai.Reason(name))
		}
	}
	require.ElementsMatch(t, genai.Reasons(), listed)
}
