package batch

import "github.com/jackc/pgx/v5"

// Statements starts a pipeline whose statements are planned once, for index lookups. Otherwise a plan made
// while a table was empty would scan it in full as it grew. A row that someone else keeps locked fails the
// transaction after a second, so that the requests beside it can go on.
func Statements() *pgx.Batch {
	statements := &pgx.Batch{}
	statements.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true),
		set_config('jit', 'off', true), set_config('lock_timeout', '1s', true)`)
	return statements
}

// Column takes one field from each row, as an array for unnest.
func Column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	column := make([]Field, len(rows))
	for i := range rows {
		column[i] = field(&rows[i])
	}
	return column
}

// Each has read called for every row that a queued query returns.
func Each(query *pgx.QueuedQuery, read func(pgx.Rows) error) {
	query.Query(func(rows pgx.Rows) error {
		for rows.Next() {
			if err := read(rows); err != nil {
				return err
			}
		}
		return rows.Err()
	})
}
