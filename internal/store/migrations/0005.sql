-- Each task gains the sums over all its days, under a day before any other: allDays in rollup.go.
INSERT INTO flippoint_task_days
SELECT -4611686018427387904, task_key, sum(trials), sum(successes), sum(tokens), sum(ungraded) FROM flippoint_task_days GROUP BY task_key;
