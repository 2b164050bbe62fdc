-- Cells keep their steps and flips by conversation, as stats.Clusters writes them. They are counted afresh.
DROP TABLE flippoint_cells;
CREATE TABLE flippoint_cells (
    facet    TEXT NOT NULL,
    grain    BIGINT NOT NULL,
    bucket   BIGINT NOT NULL,
    key_id   BIGINT NOT NULL,
    steps    BIGINT NOT NULL,
    flips    BIGINT NOT NULL,
    reworded BIGINT NOT NULL,
    drifted  BIGINT NOT NULL,
    skipped  BIGINT NOT NULL,
    clusters TEXT NOT NULL,
    PRIMARY KEY (facet, grain, bucket, key_id)
) WITHOUT ROWID;

-- A trial that names one task has a task_key, graded or not. An ungraded one has no tokens.
ALTER TABLE flippoint_trials ADD COLUMN graded BIGINT NOT NULL DEFAULT 1;
ALTER TABLE flippoint_task_days ADD COLUMN ungraded BIGINT NOT NULL DEFAULT 0;
DROP INDEX flippoint_trials_graded;
CREATE INDEX flippoint_trials_of_tasks ON flippoint_trials (tried_at, task_key, graded, successes, tokens) WHERE task_key IS NOT NULL;
