package trial

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"

	"github.com/flippoint/flippoint/internal/record"
)

// Spreadsheets save booleans in the language of their user.
var outcomeWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq("true t yes y pass passed success succeeded successful correct ok resolved ✓ ✔ ✅ wahr vrai verdadero verdadeiro vero waar") {
		words[word] = true
	}
	for word := range strings.FieldsSeq("false f no n fail failed failure unsuccessful incorrect unresolved ✗ ✘ ❌ falsch faux falso onwaar") {
		words[word] = false
	}
	return words
}()

// A bare score grades the task only under such a name: a toxicity of 0 is no failure.
var outcomeName = regexp.MustCompile(`(?i)success|correct|pass|reward|outcome|accura|resolved|task|goal|grade|match`)

// grade reads a word such as TRUE or fail, or a score.
func (c *Config) grade(text string) (_ record.Grade, ok bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	if pass, ok := outcomeWords[text]; ok {
		return record.Grade{Pass: pass}, true
	}
	score, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(score) || math.IsInf(score, 0) {
		return record.Grade{}, false
	}
	// A reward summed from parts may miss 1, or 0, by rounding alone.
	const rounding, leastPartial = 1e-6, 1e-5
	pass := score >= c.PassScore-rounding
	return record.Grade{Pass: pass, Partial: !pass && score >= leastPartial-rounding}, true
}

// evaluation reads the attributes of a gen_ai.evaluation.result event.
func (c *Config) evaluation(attrs pcommon.Map) (name string, grade record.Grade, ok bool) {
	name = text(attrs, "gen_ai.evaluation.name")
	if name == record.ScoreName || (c.EvaluationName != "" && name != c.EvaluationName) {
		return "", grade, false
	}
	if _, failed := attrs.Get("error.type"); failed {
		return "", grade, false
	}
	if name == "" {
		name = "unnamed"
	}
	if pass, ok := outcomeWords[strings.ToLower(text(attrs, "gen_ai.evaluation.score.label"))]; ok {
		return name, record.Grade{Pass: pass}, true
	}
	if c.EvaluationName == "" && !outcomeName.MatchString(name) {
		return "", grade, false
	}
	grade, ok = c.grade(text(attrs, "gen_ai.evaluation.score.value"))
	return name, grade, ok
}

func text(attrs pcommon.Map, key string) string {
	if value, ok := attrs.Get(key); ok && key != "" {
		return value.AsString()
	}
	return ""
}
