// Package record defines what flippoint puts out. The JSON of these types is the
// body of a log record, the output of the CLI, and what the store keeps. It also has
// the one rule by which each kind of record is merged: scorecards in parts.go, trials in
// trial.go and tasks.go, and guidelines in merged.go.
//
// It may import genai and stats, and does no I/O.
package record

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"unicode/utf8"
)

// Version is the format of every record. It rises only when a field changes meaning.
const Version = 1

// The event names that tell the records apart.
const (
	EventEvaluation = "gen_ai.evaluation.result"
	EventScorecard  = "consistency.scorecard"
	EventGuideline  = "consistency.guideline"
	EventTrial      = "consistency.trial"
)

// ScoreName names our evaluation among those of others.
const ScoreName = "consistency.flip_probability"

// Batch is records that travel together.
type Batch struct {
	Scorecards []Scorecard
	Guidelines []Guideline
	Trials     []Trial
}

// Len is the number of records.
func (b *Batch) Len() int { return len(b.Scorecards) + len(b.Guidelines) + len(b.Trials) }

// Append adds the records of other.
func (b *Batch) Append(other Batch) {
	b.Scorecards = append(b.Scorecards, other.Scorecards...)
	b.Guidelines = append(b.Guidelines, other.Guidelines...)
	b.Trials = append(b.Trials, other.Trials...)
}

// ID derives a stable id from parts, so that replicas and repeats agree on it.
func ID(parts ...string) string {
	var joined []byte
	for _, part := range parts {
		joined = strconv.AppendInt(joined, int64(len(part)), 10)
		joined = append(append(joined, ':'), part...)
	}
	sum := sha256.Sum256(joined)
	return hex.EncodeToString(sum[:16])
}

// ValidText replaces bad UTF-8 byte by byte, as JSON does, so that a text compares equal to its stored self.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return string([]rune(text))
}
