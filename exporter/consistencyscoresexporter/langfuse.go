package consistencyscoresexporter

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"time"

	"go.opentelemetry.io/collector/consumer/consumererror"

	"github.com/flippoint/flippoint/internal/otlpout"
	"github.com/flippoint/flippoint/internal/record"
)

// langfuseScore replaces the one with the same id and timestamp. It needs no span to be there yet.
type langfuseScore struct {
	ID            string         `json:"id"`
	TraceID       string         `json:"traceId"`
	ObservationID string         `json:"observationId"`
	Name          string         `json:"name"`
	Value         float64        `json:"value"`
	Comment       string         `json:"comment"`
	Environment   string         `json:"environment,omitempty"`
	DataType      string         `json:"dataType"`
	Timestamp     time.Time      `json:"timestamp"`
	Metadata      map[string]any `json:"metadata"`
}

func (e *scoresExporter) toLangfuse(ctx context.Context, scores []otlpout.Score) error {
	list := make([]langfuseScore, len(scores))
	for i, s := range scores {
		list[i] = langfuseScore{
			ID: s.ID, TraceID: s.TraceID, ObservationID: s.SpanID, Name: record.ScoreName, Value: s.Value, Comment: s.Label + ": " + s.Explanation,
			Environment: e.config.Environment, DataType: "NUMERIC", Timestamp: s.Time.Truncate(time.Microsecond), Metadata: s.Details,
		}
	}
	err := e.postScores(ctx, list)
	// Older servers, which many host themselves, take one score a request and refuse a list.
	if errors.Is(err, statusError(http.StatusBadRequest)) {
		return inParts(list, 1, func(one []langfuseScore) error { return e.postScores(ctx, one[0]) })
	}
	return err
}

func (e *scoresExporter) postScores(ctx context.Context, body any) error {
	var answer struct{ Accepted, Rejected int }
	keys := base64.StdEncoding.EncodeToString([]byte(e.config.PublicKey + ":" + string(e.config.SecretKey)))
	if err := e.post(ctx, "/api/public/scores", "Basic "+keys, body, &answer); err != nil || answer.Rejected == 0 {
		return err
	}
	return consumererror.NewPermanent(fmt.Errorf("the viewer rejected %d of %d scores as invalid", answer.Rejected, answer.Accepted+answer.Rejected))
}
