package consistencyscoresexporter

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/consumer/consumererror"
	"go.opentelemetry.io/collector/exporter/exporterhelper"
	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/flippoint/flippoint/internal/otlpout"
)

// These two keep a request under Langfuse's 1 MB, even if JSON escapes every character.
const (
	scoresPerRequest = 50
	maxExplanation   = 2000
)

type scoresExporter struct {
	config   *Config
	settings component.TelemetrySettings
	client   *http.Client
}

func (e *scoresExporter) start(ctx context.Context, host component.Host) (err error) {
	if e.client, err = e.config.Client.ToClient(ctx, host.GetExtensions(), e.settings); err == nil {
		// Most redirects turn a POST into a GET, which would succeed and write nothing.
		e.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return err
}

// push may be repeated whole, since both viewers replace a score that comes again.
func (e *scoresExporter) push(ctx context.Context, ld plog.Logs) error {
	send := e.toPhoenix
	if e.config.Viewer == langfuse {
		send = e.toLangfuse
	}
	scores := otlpout.Scores(ld)
	for i := range scores {
		if text := []rune(scores[i].Explanation); len(text) > maxExplanation {
			scores[i].Explanation = string(text[:maxExplanation]) + "…"
		}
	}
	return inParts(scores, scoresPerRequest, func(part []otlpout.Score) error { return send(ctx, part) })
}

// inParts goes on after a part that is refused for good, and stops at one that is worth another try.
func inParts[T any](all []T, size int, send func([]T) error) (refused error) {
	for part := range slices.Chunk(all, size) {
		if err := send(part); consumererror.IsPermanent(err) {
			refused = err
		} else if err != nil {
			return err
		}
	}
	return refused
}

// statusError leaves out the answer's body, which may quote an explanation.
type statusError int

func (s statusError) Error() string {
	text := fmt.Sprintf("the viewer answered %d %s", int(s), http.StatusText(int(s)))
	switch {
	case s == http.StatusUnauthorized || s == http.StatusForbidden:
		return text + "; check the exporter's keys"
	case s == http.StatusNotFound || s == http.StatusMethodNotAllowed || s/100 == 3:
		return text + "; check the exporter's endpoint and viewer"
	}
	return text
}

func (e *scoresExporter) post(ctx context.Context, path, authorization string, body, answer any) error {
	text, err := json.Marshal(body)
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.config.address(path), bytes.NewReader(text))
	if err != nil {
		return consumererror.NewPermanent(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch status := statusError(response.StatusCode); {
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return exporterhelper.NewThrottleRetry(status, time.Duration(min(seconds, 3600))*time.Second)
	case status >= 300:
		return consumererror.NewPermanent(status)
	}
	if text, err = io.ReadAll(io.LimitReader(response.Body, 1<<20)); err == nil && json.Unmarshal(text, answer) != nil {
		return consumererror.NewPermanent(errors.New("the answer is not the viewer's, and may be a proxy's sign-in page; check the exporter's endpoint"))
	}
	return err
}
