package retrieval_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/flippoint/flippoint/internal/engine/embedding"
	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/record/words"
	"github.com/flippoint/flippoint/internal/serve/retrieval"
	"github.com/flippoint/flippoint/internal/store/storetest"
)

// scriptedEmbeddings has a dimension for each of a few meanings.
func scriptedEmbeddings(t *testing.T) embedding.Config {
	meanings := []string{"order parcel", "damaged broken", "late overdue", "stop cancel", "weather", "came", "hurt"}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text, vector := gjson.GetBytes(body, "input.0").Str, make([]float32, len(meanings))
		assert.NotRegexp(t, `[\d@]`, text)
		if strings.Contains(text, "SECRET") {
			http.Error(w, `{"error":{"message":"SECRET"}}`, http.StatusBadRequest)
			return
		}
		for d, synonyms := range meanings {
			for word := range strings.FieldsSeq(synonyms) {
				vector[d] += float32(strings.Count(text, word))
			}
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"data": []any{map[string]any{"embedding": vector}}}))
	}))
	t.Cleanup(server.Close)
	return embedding.Config{Endpoint: server.URL, Model: "scripted"}
}

func TestAGuidelineGoesWhereItsSourcesAreNearest(t *testing.T) {
	for name, config := range map[string]embedding.Config{"embeddings": scriptedEmbeddings(t), "words": {}} {
		at := func(task, after, result string) record.Situation {
			s := record.Situation{After: after, Result: words.Terms(result), Fingerprint: words.FingerprintOfAny(words.Terms(task))}
			if client := embedding.New(config); client != nil {
				vector, err := client.Embed(t.Context(), task, nil)
				require.NoError(t, err)
				s.Embedding, s.Embedder = vector, config.Model
			}
			return s
		}
		stable := func(task, tool string) record.Scorecard {
			return storetest.Visit(task, record.Visit{Situation: at(task, "", ""), Action: storetest.Action(tool), Stable: true, Last: true})
		}
		s := storetest.InMemory(t, record.Batch{
			Scorecards: []record.Scorecard{stable("my order is late", "track"), stable("the damaged order hurt me", "report"), stable("order 12 is damaged", "report")},
			Trials:     []record.Trial{storetest.Trial("order 12 is damaged", "", storetest.Start, false)},
		})
		shipped := storetest.Side("shipped", "When an order has shipped, call intercept.", at("stop my order", "check", "status shipped"), "intercept")
		shipped.Metadata.Validation.NotAhead = true
		storetest.Approve(t, s, shipped,
			storetest.Side("damaged", "When an order is damaged, call replace.", at("order 7 is damaged, says jo@example.com", "", ""), "replace"),
			storetest.Side("packing", "When an order is packing, call cancel.", at("stop my order", "check", "status packing"), "cancel"))
		f := retrieval.NewFinder(s, config)
		for _, c := range []struct {
			task         string
			tool         *string
			result, want string
		}{
			{"order 99 is damaged, says al@example.com", new(""), "", "damaged"},
			{"my parcel was broken when it came", new(""), "", map[string]string{"embeddings": "damaged"}[name]},
			{"the damaged order hurt me", new(""), "", ""},
			{"my parcel is overdue", new(""), "", ""},
			{"how is the weather", nil, "", ""},
			{"stop my order", new(""), "", ""},
			{"stop my order", new("check"), `{"status": "shipped", "id": 4}`, "shipped"},
			{"stop my order", new("check"), `{"status": "packing"}`, "packing"},
			{"stop my order", new("check"), `{"status": "lost"}`, ""},
			{"stop my order", new("search"), "", ""},
			{"stop my order", nil, "", "packing"},
		} {
			assert.Equal(t, c.want, ids(t, f, retrieval.Query{Task: c.task, LastTool: c.tool, LastResult: c.result}), "%s: %+v", name, c)
		}
		if _, err := f.Find(t.Context(), retrieval.Query{Task: "SECRET"}); name == "embeddings" {
			require.EqualError(t, err, "the embeddings endpoint answered with status 400")
		}
	}
}

func TestAServedGuidelineShowsOutcomesThatContradictIt(t *testing.T) {
	at := record.Situation{Fingerprint: words.FingerprintOfAny(words.Terms("my order is damaged"))}
	s := storetest.InMemory(t, record.Batch{})
	storetest.Approve(t, s, storetest.Side("damaged", "When an order is damaged, call replace.", at, "replace"))
	for _, contradicted := range []bool{false, true} {
		for _, q := range []retrieval.Query{{Task: "my order is damaged"}, {AnyTask: true}} {
			found, err := retrieval.NewFinder(s, embedding.Config{}).Find(t.Context(), q)
			require.NoError(t, err)
			require.Len(t, found, 1)
			assert.Equal(t, contradicted, found[0].Metadata.Validation.Contradicted)
		}
		var later record.Batch
		for _, run := range []string{"first", "second"} {
			later.Scorecards = append(later.Scorecards, storetest.Visit(run, record.Visit{Situation: at, Action: storetest.Action("replace"), Last: true}))
			later.Trials = append(later.Trials, storetest.Trial(run, "", storetest.Start, false))
		}
		storetest.Write(t, s, later)
	}
}

func TestStepsWhereTheTargetWorkedOrFailedMoveItsReach(t *testing.T) {
	config := scriptedEmbeddings(t)
	at := func(task string) record.Situation {
		vector, err := embedding.New(config).Embed(t.Context(), task, nil)
		require.NoError(t, err)
		return record.Situation{Embedding: vector, Embedder: config.Model}
	}
	for _, c := range []struct {
		passed     bool
		task, want string
	}{{true, "it came and hurt", "damaged"}, {false, "it came broken and hurt", ""}} {
		s := storetest.InMemory(t, record.Batch{})
		storetest.Approve(t, s, storetest.Side("damaged", "When an order is damaged, call replace.", at("it is damaged"), "replace"))
		q := retrieval.Query{Task: c.task}
		assert.NotEqual(t, c.want, ids(t, retrieval.NewFinder(s, config), q))
		later := record.Batch{
			Scorecards: []record.Scorecard{storetest.Visit("run", record.Visit{Situation: at(c.task), Action: storetest.Action("replace"), Last: true})},
			Trials:     []record.Trial{storetest.Trial("run", "", storetest.Start, c.passed)},
		}
		storetest.Write(t, s, later)
		assert.Equal(t, c.want, ids(t, retrieval.NewFinder(s, config), q))
	}
}

func TestANarrowGuidelineStaysAtItsSources(t *testing.T) {
	config, s := scriptedEmbeddings(t), storetest.InMemory(t, record.Batch{})
	vector, err := embedding.New(config).Embed(t.Context(), "order damaged", nil)
	require.NoError(t, err)
	g := storetest.Side("narrow", "When an order is damaged, call replace.", record.Situation{Embedding: vector, Embedder: config.Model}, "replace")
	g.Metadata.Validation.Narrow = true
	storetest.Approve(t, s, g)
	f, same := retrieval.NewFinder(s, config), retrieval.Query{Task: "my order is broken"}
	assert.Equal(t, "narrow", ids(t, f, same))
	assert.Empty(t, ids(t, f, retrieval.Query{Task: "my order came damaged"}))
	assert.Empty(t, ids(t, f, retrieval.Query{AnyTask: true}))
	_, err = s.Delete(t.Context(), []string{g.Metadata.TraceID}, nil)
	require.NoError(t, err)
	assert.Empty(t, ids(t, f, retrieval.Query{Task: "my order is damaged"}))
}

func TestTheReleasesGuidelinesAreStillServed(t *testing.T) {
	dump, err := os.ReadFile("../../store/testdata/version1.sql")
	require.NoError(t, err)
	dsn := storetest.SQLite(t)
	_, err = storetest.SQL(t, dsn).ExecContext(t.Context(), string(dump))
	require.NoError(t, err)
	for _, config := range []embedding.Config{{}, scriptedEmbeddings(t)} {
		f := retrieval.NewFinder(storetest.New(t, dsn), config)
		for _, q := range []retrieval.Query{{Task: "my order is broken"}, {Task: "refund", LastTool: new("")}, {AnyTask: true}} {
			found, err := f.Find(t.Context(), q)
			require.NoError(t, err)
			require.Len(t, found, 1)
			assert.Equal(t, "When asked for a refund, look up the order first.", found[0].Content)
			assert.NotContains(t, found[0].Metadata.TaskDescription, "broken", "a user's word")
		}
	}
}
