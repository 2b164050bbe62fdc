// Package serve is the store's read side over HTTP: guidelines for agents, Pass^k
// for Prometheus, and the page for people. Nothing in it writes.
// It may import store, record and stats. Of the engine it has only embedding, and of intake only progress.
package serve

import (
	"context"
	"errors"
	"net/http"

	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/serve/page"
	"github.com/flippoint/flippoint/internal/serve/retrieval"
	"github.com/flippoint/flippoint/internal/store"
)

// Config is the settings of the handlers.
type Config struct {
	Page  page.Config `mapstructure:",squash"`
	PassK PassKConfig `mapstructure:"pass_k"`
	// Embeddings finds guidelines by meaning. It needs the model that the processor used.
	Embeddings embedding.Config `mapstructure:"embeddings"`
}

// DefaultConfig returns the defaults.
func DefaultConfig() Config {
	return Config{PassK: PassKConfig{K: []int{1, 2, 3, 4, 5}}}
}

// errUnavailable is all that a client learns of the store's errors, which name hosts and users.
var errUnavailable = errors.New("the store or its embeddings endpoint cannot be read; the collector's log says why")

// Server is an http.Handler.
type Server struct {
	http.Handler
	config Config
	store  *store.Store
	finder *retrieval.Finder
	failed func(error)
}

// New returns a Server, and tells failed of the store's errors. Unless requests are
// authenticated before they reach it, it answers only to the names of this machine.
func New(s *store.Store, config Config, authenticated bool, failed func(error)) *Server {
	server := &Server{config: config, store: s, finder: retrieval.NewFinder(s, config.Embeddings), failed: failed}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/guidelines", server.guidelines)
	mux.HandleFunc("GET /metrics", server.metrics)
	mux.Handle("/mcp", server.mcp())
	mux.Handle("GET /{$}", page.Handler(s, config.Page, failed))
	server.Handler = guard(mux, authenticated)
	return server
}

// Warm loads the approved guidelines, so that the first agent to ask does not wait for that.
func (s *Server) Warm(ctx context.Context) error { return s.finder.CatchUp(ctx) }
