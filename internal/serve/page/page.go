// Package page renders the on-call page, for the store's server and as one file.
// It has no script, and loads nothing. views.go lists the views, and says how to add one.
//
// It reads the store only through its queries, and may import record, stats, genai and progress.
package page

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flippoint/flippoint/internal/store"
)

var (
	//go:embed templates
	files embed.FS
	//go:embed style.css
	style string

	styleHash = sha256.Sum256([]byte(style))
	policy    = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(styleHash[:]) +
		"'; img-src data:; base-uri 'none'; form-action 'self'"

	// Parsed at first use, since most commands never render.
	templates = sync.OnceValue(func() *template.Template {
		return template.Must(template.New("").Funcs(formats).Funcs(template.FuncMap{
			"style":  func() template.CSS { return template.CSS(style) },
			"policy": func() string { return policy },
		}).ParseFS(files, "templates/*.html"))
	})
)

// problem is an error that the reader can mend, and is shown to them.
type problem struct {
	status int
	text   string
}

func (p problem) Error() string { return p.text }

// Handler serves every view at one path, told apart by the query. failed hears of the store's errors.
func Handler(db *store.Store, config Config, failed func(error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body bytes.Buffer
		s, status := &screen{db: db, config: config, address: location.query}, http.StatusOK
		if err := serve(r.Context(), &body, s, r.URL.RawQuery); err != nil {
			shown, ours := errors.AsType[problem](err)
			if !ours {
				shown = problem{http.StatusServiceUnavailable, "The store did not answer. The collector's log has the cause."}
				if r.Context().Err() == nil {
					failed(err)
				}
			}
			body.Reset()
			status = shown.status
			_ = templates().ExecuteTemplate(&body, "problem", &screen{address: location.query, Body: shown.text}) // a fixed template, into memory
		} else if s.NotFound {
			status = http.StatusNotFound
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-cache")
		w.WriteHeader(status)
		_, _ = body.WriteTo(w) // fails only when the client has left
	})
}

func serve(ctx context.Context, w io.Writer, s *screen, query string) (err error) {
	if s.At, err = parseLocation(query); err != nil {
		return err
	}
	if err := s.open(ctx, time.Now()); err != nil {
		return err
	}
	return templates().ExecuteTemplate(w, "served", s)
}

// atOnce does the reads in parallel. The server survives a panic only in a request's
// own goroutine, and one in these would end the collector, with its pipelines.
func atOnce(reads ...func() error) error {
	var running errgroup.Group
	for _, read := range reads {
		running.Go(func() (err error) {
			defer func() {
				if recovered := recover(); recovered != nil {
					err = fmt.Errorf("the page panicked with a %T\n%s", recovered, debug.Stack())
				}
			}()
			return read()
		})
	}
	return running.Wait()
}
