package runs

import (
	"context"
	"time"
)

// PruneSuperseded empties the carries of up to limit passes that a later one of their day replaced before a time, and
// counts them. A carry is the last copy of the books that such a pass has: its batches went when it was replaced.
func (r *Runner) PruneSuperseded(ctx context.Context, before time.Time, limit int) (int64, error) {
	emptied, err := r.pool.Exec(ctx, `
		UPDATE runs SET carry = '' WHERE id = ANY(ARRAY(
			SELECT id FROM runs old
			WHERE length(carry) > 0 AND EXISTS (SELECT FROM runs WHERE day = old.day AND id > old.id AND finished_at < $1)
			ORDER BY id LIMIT $2 FOR NO KEY UPDATE SKIP LOCKED))`, before, limit)
	return emptied.RowsAffected(), err
}
