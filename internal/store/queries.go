package store

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// These are the queries behind the page's views. A record that was delivered twice counts once in each.

// The queries of a selection share the arguments $1 to $9.
const (
	selectedKeys = `FROM flippoint_keys WHERE facet = $1
		AND $4 IN ('', service) AND $5 IN ('', agent) AND $6 IN ('', version) AND $7 IN ('', model) AND ($8 IN ('', value) OR $9 = value)`
	// Without a filter no key is looked up. The sum keeps SQLite from using the list as an index, key by key, where one pass is quicker.
	selected      = `facet = $1 AND ($4 || $5 || $6 || $7 || $8 = '' OR key_id + 0 IN (SELECT id ` + selectedKeys + `))`
	selectedCells = `FROM flippoint_cells WHERE ` + selected + ` AND bucket >= $2 AND bucket < $3 AND grain = $10`
)

func selectionArgs(s Selection, more ...any) []any {
	return append([]any{string(s.Facet), s.From.UnixMicro(), s.To.UnixMicro(), s.Service, s.Agent, s.Version, s.Model, s.Value, cmp.Or(s.OrValue, s.Value)}, more...)
}

func followedBySums(s *Sums, first ...any) []any {
	return append(first, &s.Steps, &s.Flips, &s.Reworded, &s.Drifted, &s.Skipped, &s.Clusters)
}

func timeOf(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

// Extent is the earliest and latest start of a scorecard or time of a graded trial, or zeros.
func (s *Store) Extent(ctx context.Context) (first, last time.Time, err error) {
	extent, err := query(ctx, s, func(t *tx) (ends [2]sql.NullInt64, err error) {
		err = t.row(`SELECT min(t), max(t) FROM (
			SELECT min(started_at) AS t FROM flippoint_scorecards
			UNION ALL SELECT max(started_at) FROM flippoint_scorecards
			UNION ALL SELECT min(tried_at) FROM flippoint_trials WHERE task_key IS NOT NULL AND graded = 1
			UNION ALL SELECT max(tried_at) FROM flippoint_trials WHERE task_key IS NOT NULL AND graded = 1) ends`).Scan(&ends[0], &ends[1])
		return ends, err
	})
	if err != nil || !extent[0].Valid {
		return first, last, err
	}
	return timeOf(extent[0].Int64), timeOf(extent[1].Int64), nil
}

// Totals adds up the selected cells over time, one for each key, in any order.
// The window is widened to the finest grain. Whole days are read as days, so a long window
// costs little more than a short one.
func (s *Store) Totals(ctx context.Context, of Selection) ([]Cell, error) {
	of.Window = of.Widen(Grains[0])
	return s.totals(ctx, cover(of, len(Grains)-1)...)
}

// keySums has its clusters as text, since many joined texts are read far sooner than each alone.
type keySums struct {
	Sums
	clusters []byte
}

// totals takes parts that differ only in time. It adds in Go, since SQLite would sort the cells to group them, which takes longer than reading them.
func (s *Store) totals(ctx context.Context, parts ...CellQuery) ([]Cell, error) {
	return query(ctx, s, func(t *tx) (cells []Cell, err error) {
		var id int64
		var row Sums
		var clusters string
		byKey := map[int64]*keySums{}
		for _, q := range parts {
			if err := t.each(`SELECT key_id, steps, flips, reworded, drifted, skipped, clusters `+selectedCells, selectionArgs(q.Selection, seconds(q.Grain)),
				[]any{&id, &row.Steps, &row.Flips, &row.Reworded, &row.Drifted, &row.Skipped, &clusters}, func() {
					total := byKey[id]
					if total == nil {
						total = &keySums{}
						byKey[id] = total
					}
					total.Add(row)
					total.clusters = append(total.clusters, clusters...)
				}); err != nil {
				return nil, err
			}
		}
		if len(byKey) == 0 {
			return nil, nil
		}
		cells = make([]Cell, 0, len(byKey))
		key := Key{Facet: parts[0].Facet}
		var damaged error
		// PostgreSQL must be told the type of the times, which no key has.
		err = t.each(`SELECT id, service, agent, version, model, k, value `+selectedKeys+` AND CAST($2 AS BIGINT) < $3`, selectionArgs(parts[0].Selection),
			[]any{&id, &key.Service, &key.Agent, &key.Version, &key.Model, &key.K, &key.Value}, func() {
				if total := byKey[id]; total != nil {
					damaged = cmp.Or(damaged, total.Clusters.Scan(string(total.clusters)))
					cells = append(cells, Cell{Key: key, Sums: total.Sums})
				}
			})
		return cells, cmp.Or(err, damaged)
	})
}

// Series adds up the selected cells of each bucket: one for each Time, with no Key, oldest first.
func (s *Store) Series(ctx context.Context, q CellQuery) ([]Cell, error) {
	return query(ctx, s, func(t *tx) (cells []Cell, err error) {
		var bucket int64
		var sums Sums
		err = t.each(`SELECT bucket, sum(steps), sum(flips), sum(reworded), sum(drifted), sum(skipped), string_agg(clusters, '') `+
			selectedCells+` GROUP BY bucket ORDER BY bucket`,
			selectionArgs(q.Selection, seconds(q.Grain)), followedBySums(&sums, &bucket),
			func() { cells = append(cells, Cell{Time: timeOf(bucket), Sums: sums}) })
		return cells, err
	})
}

// Tasks adds up the graded trials whose merged Time is in the window, in any order. A task with only
// ungraded ones comes with no trials, and one that was tried under several versions or models comes once for each.
// Whole days come from the rollup, and the two ends from the trials.
func (s *Store) Tasks(ctx context.Context, scope Scope, window Window) ([]record.Task, error) {
	days := Window{From: ceil(window.From, day), To: window.To.Truncate(day)}
	if !days.From.Before(days.To) {
		days = Window{From: window.To, To: window.To}
	}
	edges := []any{window.From.UnixMicro(), days.From.UnixMicro(), days.To.UnixMicro(), window.To.UnixMicro()}
	if window == Always {
		edges = []any{int64(allDays), int64(allDays), int64(allDays + 1), int64(allDays + 1)}
	}
	return query(ctx, s, func(t *tx) ([]record.Task, error) {
		// As in totals, adding in Go spares SQLite a sort.
		var key int64
		var task record.Task
		byKey := map[int64]stats.Task{}
		if err := t.each(`SELECT task_key, trials, successes, tokens FROM flippoint_task_days WHERE day >= $2 AND day < $3
			UNION ALL SELECT task_key, graded, successes, tokens FROM flippoint_trials WHERE task_key IS NOT NULL AND tried_at >= $1 AND tried_at < $2
			UNION ALL SELECT task_key, graded, successes, tokens FROM flippoint_trials WHERE task_key IS NOT NULL AND tried_at >= $3 AND tried_at < $4`,
			edges, []any{&key, &task.Trials, &task.Successes, &task.Tokens}, func() {
				task.Add(byKey[key])
				byKey[key] = task.Task
			}); err != nil {
			return nil, err
		}
		tasks := make([]record.Task, 0, len(byKey))
		var id string
		err := t.each(`SELECT id, service, agent, class, task_id FROM flippoint_tasks
			WHERE $1 IN ('', service) AND $2 IN ('', agent) AND $3 IN ('', version) AND $4 IN ('', model)`,
			[]any{scope.Service, scope.Agent, scope.Version, scope.Model}, []any{&key, &task.Service, &task.Agent, &task.Class, &id}, func() {
				if counts, tried := byKey[key]; tried {
					task.Task = counts
					task.ID = id
					tasks = append(tasks, task)
				}
			})
		return tasks, err
	})
}
