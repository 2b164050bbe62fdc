// Package retrieval finds the approved guidelines that belong at a step: by embeddings where
// an endpoint is configured, and else by words. It only reads the store.
package retrieval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/store"
)

// The bounds of a query and of its answer.
const (
	DefaultLimit = 5
	MaxLimit     = 20
	MaxTaskBytes = 256 << 10
	// MaxBytes bounds the texts of one answer, taken together.
	MaxBytes = 8 << 10
)

// Query asks for guidelines. An empty Service or Agent matches all.
type Query struct {
	Service, Agent string
	Task           string
	// LastTool is the tool whose result the model is about to read, or empty after a user's message.
	// Without it, the query is for the whole run.
	LastTool *string
	// LastResult is that result. It may be left out.
	LastResult string
	// AnyTask asks for the guidelines whose flips recur most, whatever they are about.
	AnyTask bool
	// Limit is the most guidelines to return, or 0 for DefaultLimit.
	Limit int
}

// Validate says what is out of bounds.
func (q Query) Validate() error {
	switch {
	case q.Limit < 0 || q.Limit > MaxLimit:
		return fmt.Errorf("limit must be from 1 to %d", MaxLimit)
	case max(len(q.Task), len(q.LastResult)) > MaxTaskBytes:
		return fmt.Errorf("task and last_result must each be at most %d bytes", MaxTaskBytes)
	case q.LastResult != "" && (q.LastTool == nil || *q.LastTool == ""):
		return errors.New("last_result needs last_tool")
	}
	return nil
}

// Finder answers from an index in memory. It asks the store for changes before every
// answer, so an approval or a retirement by any process counts from the next query.
type Finder struct {
	store *store.Store
	// embeddings is nil where steps are compared by their words.
	embeddings *embedding.Client
	// catchingUp admits one reader of changes, so that a cold start reads them once.
	catchingUp chan struct{}
	mu         struct {
		sync.RWMutex
		index    *index
		revision int64
		atlases  map[agentID]datedAtlas
	}
}

// NewFinder returns a Finder, which is safe for concurrent use.
func NewFinder(s *store.Store, embeddings embedding.Config) *Finder {
	f := &Finder{store: s, embeddings: embedding.New(embeddings), catchingUp: make(chan struct{}, 1)}
	f.mu.index = newIndex()
	return f
}

// Find returns the best guidelines first. It fails when the store does: a guideline
// that may have been retired is not served.
func (f *Finder) Find(ctx context.Context, q Query) ([]record.Guideline, error) {
	if err := q.Validate(); err != nil {
		return nil, err
	}
	if err := f.CatchUp(ctx); err != nil {
		return nil, err
	}
	q.Limit = cmp.Or(q.Limit, DefaultLimit)
	best := ranking{Query: q}
	byAgent, revision := f.sourced(q)
	if !q.AnyTask {
		var err error
		if best.placed, err = f.place(ctx, q, byAgent, revision); err != nil {
			return nil, err
		}
	}
	return f.weighed(ctx, f.choose(q, &best), byAgent, revision)
}

func (f *Finder) choose(q Query, best *ranking) (found []*entry) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if q.AnyTask {
		for _, e := range f.mu.index.entries {
			if best.mayGetUnplaced(e) {
				best.offer(e, 0)
			}
		}
	} else {
		f.mu.index.search(q, best)
	}
	room, guided := MaxBytes, map[[3]string]bool{}
	for _, h := range best.hits {
		// Each was tested alone, so a step gets one.
		step := [3]string{h.Metadata.Service, h.Metadata.Agent, h.Metadata.AfterTool}
		if _, placed := best.placed[h.entry]; len(h.Content) <= room && (!placed || !guided[step]) {
			guided[step] = guided[step] || placed
			found, room = append(found, h.entry), room-len(h.Content)
		}
	}
	return found
}

func (f *Finder) revision() int64 {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.mu.revision
}

// CatchUp brings the index up to date. Find calls it too.
func (f *Finder) CatchUp(ctx context.Context) error {
	if latest, err := f.store.Revision(ctx); err != nil || latest == f.revision() {
		return err
	}
	select {
	case f.catchingUp <- struct{}{}:
		defer func() { <-f.catchingUp }()
	case <-ctx.Done():
		return ctx.Err()
	}
	changes, err := f.store.ChangesSince(ctx, f.revision())
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if changes.Whole {
		f.mu.index = newIndex()
	}
	for i := range changes.Guidelines {
		f.mu.index.update(&changes.Guidelines[i])
	}
	f.mu.revision, f.mu.atlases = changes.Revision, map[agentID]datedAtlas{}
	return nil
}
