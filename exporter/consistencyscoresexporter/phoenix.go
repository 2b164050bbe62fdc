package consistencyscoresexporter

import (
	"context"

	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/record"
)

// annotation replaces the one with the same span, name and identifier.
type annotation struct {
	SpanID     string           `json:"span_id"`
	Name       string           `json:"name"`
	Identifier string           `json:"identifier"`
	Annotator  string           `json:"annotator_kind"`
	Result     annotationResult `json:"result"`
	Metadata   map[string]any   `json:"metadata"`
}

type annotationResult struct {
	Label       string  `json:"label"`
	Score       float64 `json:"score"`
	Explanation string  `json:"explanation"`
}

// toPhoenix does not ask for a synchronous write, which refuses the whole request if one span
// is missing. This way Phoenix holds an annotation for ten minutes, until its span comes.
func (e *scoresExporter) toPhoenix(ctx context.Context, scores []otlpout.Score) error {
	annotations := make([]annotation, len(scores))
	for i, s := range scores {
		annotations[i] = annotation{s.SpanID, record.ScoreName, "flippoint", "CODE", annotationResult{s.Label, s.Value, s.Explanation}, s.Details}
	}
	authorization := ""
	if e.config.APIKey != "" {
		authorization = "Bearer " + string(e.config.APIKey)
	}
	return e.post(ctx, "/v1/span_annotations?sync=false", authorization, map[string]any{"data": annotations}, &struct{}{})
}
