package store

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flippoint/flippoint/internal/record"
	"github.com/flippoint/flippoint/internal/stats"
)

// The rollups are sums over the stored scorecards and trials. Whatever adds or removes
// one of those adds or subtracts its share in the same transaction, so they stay exact.
// It follows that a change to Cells or Marks needs a migration.

const day = 24 * time.Hour

// pendingRollups gathers a transaction's changes, so that each row is written once.
type pendingRollups struct {
	keys     map[Key]int64
	cells    map[cellRow]Sums
	taskDays map[taskDay]taskSums
}

type cellRow struct {
	facet                Facet
	grain, bucket, keyID int64
}

type taskDay struct{ day, taskKey int64 }

// allDays is the day of a task's sums over all time, which every scrape of /metrics reads. It lies before any window.
const allDays = -1 << 62

// taskSums counts ungraded trials too, which keep a task listed.
type taskSums struct {
	stats.Task
	ungraded int
}

func newPendingRollups() pendingRollups {
	return pendingRollups{map[Key]int64{}, map[cellRow]Sums{}, map[taskDay]taskSums{}}
}

// hashOf names labels by 64 bits of their SHA-256.
func hashOf(labels ...string) int64 {
	for i := range labels {
		labels[i] = record.ValidText(labels[i])
	}
	hash, _ := strconv.ParseUint(record.ID(labels...)[:16], 16, 64)
	return int64(hash)
}

func (p pendingRollups) keyID(key Key) int64 {
	id, known := p.keys[key]
	if !known {
		id = hashOf(string(key.Facet), key.Service, key.Agent, key.Version, key.Model, strconv.Itoa(key.K), key.Value)
		p.keys[key] = id
	}
	return id
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

// count adds a scorecard's cells, or with a sign of -1 subtracts them.
func (p pendingRollups) count(card *record.Scorecard, sign int) {
	for key, sums := range Cells(card) {
		if sign < 0 {
			sums = Sums{}.Without(sums)
		}
		for _, grain := range Grains {
			row := cellRow{key.Facet, seconds(grain), card.Start.Truncate(grain).UnixMicro(), p.keyID(key)}
			total := p.cells[row]
			total.Add(sums)
			p.cells[row] = total
		}
	}
}

func taskKey(trial *record.Trial) int64 {
	labels := []string{trial.Service, trial.Agent, trial.ServiceVersion, trial.TaskClass, trial.TaskID}
	if trial.Model != "" { // so the trials that were stored without one keep their key
		labels = append(labels, trial.Model)
	}
	return hashOf(labels...)
}

func (p pendingRollups) countTrial(trial *record.Trial, sign int) {
	if !trial.OfOneTask() {
		return
	}
	key, counts := taskKey(trial), record.CountsOf(trial)
	for _, row := range []taskDay{{trial.Time.Truncate(day).UnixMicro(), key}, {allDays, key}} {
		total := p.taskDays[row]
		total.Trials += sign * counts.Trials
		total.Successes += sign * counts.Successes
		total.Tokens += int64(sign) * counts.Tokens
		total.ungraded += sign * (1 - counts.Trials)
		p.taskDays[row] = total
	}
}

func (t *tx) flushRollups() error {
	var keys [][]any
	for key, id := range t.pending.keys {
		keys = append(keys, []any{id, string(key.Facet), key.Service, key.Agent, key.Version, key.Model, key.K, key.Value})
	}
	if err := t.insert("flippoint_keys", keys, "ON CONFLICT DO NOTHING"); err != nil {
		return err
	}
	if err := t.flushCells(); err != nil {
		return err
	}
	return t.flushTaskDays()
}

// flushCells adds in Go, since SQL cannot merge clusters.
func (t *tx) flushCells() error {
	const columns = "steps, flips, reworded, drifted, skipped, clusters"
	for some := range slices.Chunk(slices.Collect(maps.Keys(t.pending.cells)), rowsPerStatement) {
		// Unlike a list after IN, this has both databases look each row up by its key.
		names, lookups := make([][]any, len(some)), make([]string, len(some))
		for i, row := range some {
			names[i] = []any{string(row.facet), row.grain, row.bucket, row.keyID}
			lookups[i] = fmt.Sprintf("SELECT %d, %s FROM flippoint_cells WHERE facet = $%d AND grain = $%d AND bucket = $%d AND key_id = $%d",
				i, columns, 4*i+1, 4*i+2, 4*i+3, 4*i+4)
		}
		var place int
		var found Sums
		held := make([]Sums, len(some))
		if err := t.each(strings.Join(lookups, " UNION ALL "), slices.Concat(names...), followedBySums(&found, &place), func() { held[place] = found }); err != nil {
			return err
		}
		var kept, emptied [][]any
		for i, s := range held {
			if s.Add(t.pending.cells[some[i]]); s.Steps == 0 && s.Skipped == 0 {
				emptied = append(emptied, names[i])
			} else {
				kept = append(kept, append(names[i], s.Steps, s.Flips, s.Reworded, s.Drifted, s.Skipped, s.Clusters.Text()))
			}
		}
		if err := t.insert("flippoint_cells", kept, "ON CONFLICT (facet, grain, bucket, key_id) DO UPDATE SET ("+columns+
			") = (excluded."+strings.ReplaceAll(columns, ", ", ", excluded.")+")"); err != nil {
			return err
		}
		if err := t.execEach(`DELETE FROM flippoint_cells WHERE facet = $1 AND grain = $2 AND bucket = $3 AND key_id = $4`, emptied); err != nil {
			return err
		}
	}
	return nil
}

func (t *tx) flushTaskDays() error {
	const addToHeld = `trials = held.trials + excluded.trials, successes = held.successes + excluded.successes,
		tokens = held.tokens + excluded.tokens, ungraded = held.ungraded + excluded.ungraded`
	var rows, shrunk [][]any
	for row, task := range t.pending.taskDays {
		values := []any{row.day, row.taskKey, task.Trials, task.Successes, task.Tokens, task.ungraded}
		if rows = append(rows, values); task.Trials <= 0 {
			shrunk = append(shrunk, values[:2])
		}
	}
	if err := t.insert("flippoint_task_days AS held", rows, "ON CONFLICT (day, task_key) DO UPDATE SET "+addToHeld); err != nil {
		return err
	}
	return t.execEach(`DELETE FROM flippoint_task_days WHERE day = $1 AND task_key = $2 AND trials = 0 AND ungraded = 0`, shrunk)
}

// dropUnusedLabels removes the keys and tasks that no rollup names any more.
func (t *tx) dropUnusedLabels() error {
	if err := t.exec(`DELETE FROM flippoint_keys WHERE id IN (SELECT id FROM flippoint_keys
		EXCEPT SELECT key_id FROM flippoint_cells WHERE grain = $1 EXCEPT SELECT key_id FROM flippoint_marks)`, seconds(day)); err != nil {
		return err
	}
	return t.exec(`DELETE FROM flippoint_tasks WHERE id IN (SELECT id FROM flippoint_tasks EXCEPT SELECT task_key FROM flippoint_task_days)`)
}
