package retrieval

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/record/words"
)

const (
	// atlasAge is how long new steps may go unseen. An approval or a retirement renews the atlases at once.
	atlasAge = 10 * time.Second
	// bySituation ranks what its sources place above what only words find.
	bySituation = 1e6
)

type agentID struct{ service, agent string }

// datedAtlas is an agent's steps as they were read at one time.
type datedAtlas struct {
	*record.Atlas
	visits []record.Visit
	// outcomes has a record.Outcomes for each entry that has been served since.
	outcomes *sync.Map
	read     time.Time
}

// placement says whether a guideline's sources put it at the step of a query.
type placement struct {
	belongs bool
	// needsWords says that the guideline's words must match the task too.
	needsWords bool
	nearness   float64
}

// place compares a query with the sources of guidelines, and with their agents' settled steps.
func (f *Finder) place(ctx context.Context, q Query, byAgent map[agentID][]*entry, revision int64) (map[*entry]placement, error) {
	if len(byAgent) == 0 {
		return nil, nil
	}
	byWords := record.Situation{Fingerprint: words.FingerprintOfAny(words.Terms(q.Task))}
	if q.LastResult != "" {
		byWords.Result = append([]string{}, words.Terms(q.LastResult)...)
	}
	byMeaning, embedded := byWords, f.embeddings == nil
	placed := map[*entry]placement{}
	for agent, entries := range byAgent {
		atlas, err := f.atlas(ctx, agent, entries, revision)
		if err != nil {
			return nil, err
		}
		type viewpoint struct {
			after   string
			byWords bool
		}
		views := map[viewpoint]*record.View{}
		for _, e := range entries {
			if !q.inTime(e) {
				continue
			}
			if !embedded && slices.ContainsFunc(e.sources, func(s *record.Situation) bool { return s.Embedder == f.embeddings.Model }) {
				if byMeaning.Embedding, err = f.embeddings.Embed(ctx, q.Task, nil); err != nil {
					return nil, err
				}
				byMeaning.Embedder, embedded = f.embeddings.Model, true
			}
			step, from := byMeaning, viewpoint{e.Metadata.AfterTool, !slices.ContainsFunc(e.sources, byMeaning.Comparable)}
			if from.byWords {
				step = byWords
			}
			if step.After = from.after; views[from] == nil {
				views[from] = atlas.From(&step)
			}
			v := &e.Metadata.Validation
			nearness, belongs := views[from].Favours(e.sources, v.TargetKey, v.Narrow)
			placed[e] = placement{belongs, from.byWords && nearness < 1, nearness}
		}
	}
	return placed, nil
}

func (f *Finder) sourced(q Query) (byAgent map[agentID][]*entry, revision int64) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	byAgent = map[agentID][]*entry{}
	for agent, entries := range f.mu.index.sourced {
		for _, e := range entries {
			if q.inScope(agent.service, agent.agent) && !e.removed {
				byAgent[agent] = append(byAgent[agent], e)
			}
		}
	}
	return byAgent, f.mu.revision
}

// atlas also has the sources of the approved guidelines, each as a step that took its target.
func (f *Finder) atlas(ctx context.Context, agent agentID, approved []*entry, revision int64) (datedAtlas, error) {
	f.mu.RLock()
	held := f.mu.atlases[agent]
	f.mu.RUnlock()
	if time.Since(held.read) < atlasAge {
		return held, nil
	}
	visits, err := f.store.Visits(ctx, agent.service, agent.agent)
	if err != nil {
		return held, err
	}
	for _, e := range approved {
		for _, source := range e.sources {
			visits = append(visits, record.Visit{Situation: *source, Action: e.Metadata.Validation.TargetKey, Stable: true})
		}
	}
	held = datedAtlas{record.NewAtlas(visits), visits, &sync.Map{}, time.Now()}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.mu.revision == revision {
		f.mu.atlases[agent] = held
	}
	return held, nil
}

// weighed gives the guidelines with the outcomes that have come since they were indexed.
func (f *Finder) weighed(ctx context.Context, entries []*entry, byAgent map[agentID][]*entry, revision int64) ([]record.Guideline, error) {
	found := make([]record.Guideline, len(entries))
	for i, e := range entries {
		if found[i] = e.Guideline; len(e.sources) == 0 {
			continue
		}
		agent, v := agentID{e.Metadata.Service, e.Metadata.Agent}, &found[i].Metadata.Validation
		atlas, err := f.atlas(ctx, agent, byAgent[agent], revision)
		if err != nil {
			return nil, err
		}
		outcomes, counted := atlas.outcomes.Load(e)
		if !counted {
			outcomes = record.OutcomesAt(atlas.visits, e.sources, v.TargetKey, v.RivalKey)
			atlas.outcomes.Store(e, outcomes)
		}
		v.Recount(outcomes.(record.Outcomes))
	}
	return found, nil
}
