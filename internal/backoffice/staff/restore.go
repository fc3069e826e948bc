package staff

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// RevokeAll ends every token, and gives the people who held one. A restored database cannot know which were revoked
// after its backup.
func RevokeAll(ctx context.Context, tx pgx.Tx, author string, now time.Time) (people []Person, err error) {
	rows, _ := tx.Query(ctx, `
		WITH revoked AS (UPDATE tokens SET revoked_at = $1, revoked_by = $2 WHERE revoked_at IS NULL RETURNING name, role)
		SELECT * FROM revoked ORDER BY name`, now, author)
	var person Person
	_, err = pgx.ForEachRow(rows, []any{&person.Name, &person.Role}, func() error {
		people = append(people, person)
		return nil
	})
	return people, err
}
