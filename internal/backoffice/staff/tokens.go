package staff

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype/zeronull"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// tokenPrefix lets a secret scanner know a token, and spares the database a look-up for anything else.
const tokenPrefix = "rct_"

// The refusals.
var (
	ErrExists   = refusal.New(refusal.Conflict, "person_exists", "the person has a token already")
	ErrNotFound = refusal.New(refusal.NotFound, "person_not_found", "nobody of that name has a token")
)

// Grant is a token that was issued, without the token.
type Grant struct {
	Person
	CreatedAt time.Time `json:"created_at"`
	CreatedBy string    `json:"created_by"`
	RevokedAt time.Time `json:"revoked_at,omitzero"`
	RevokedBy string    `json:"revoked_by,omitempty"`
}

func hash(token string) []byte {
	sum := sha256.Sum256([]byte(token))
	return sum[:]
}

// Add issues a person's token. Only its hash is kept, so it cannot be shown again.
func Add(ctx context.Context, pool *pgxpool.Pool, person Person, author string, now time.Time) (token string, err error) {
	if err := refusal.CheckName("name", person.Name); err != nil {
		return "", err
	}
	switch {
	case isReserved(person.Name):
		return "", refusal.ErrInvalidField.With("%q is kept for the service itself", person.Name).At("name")
	case strings.ContainsFunc(person.Name, func(r rune) bool { return !unicode.IsPrint(r) }):
		return "", refusal.ErrInvalidField.With("%+q holds a character that cannot be seen", person.Name).At("name")
	case person.Role != View && person.Role != Operate && person.Role != Approve:
		return "", refusal.ErrInvalidField.With("must be view, operate or approve, not %q", person.Role).At("role")
	}
	token = tokenPrefix + rand.Text()
	added, err := pool.Exec(ctx, `INSERT INTO tokens (hash, name, role, created_at, created_by) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		hash(token), person.Name, person.Role, now, author)
	if err != nil {
		return "", err
	}
	if added.RowsAffected() == 0 {
		return "", ErrExists.With("%s has a token already; revoke it first", person.Name)
	}
	return token, nil
}

// Revoke ends a person's token, on every server at once.
func Revoke(ctx context.Context, pool *pgxpool.Pool, name, author string, now time.Time) error {
	if err := refusal.CheckName("name", name); err != nil {
		return err
	}
	revoked, err := pool.Exec(ctx, `UPDATE tokens SET revoked_at = $2, revoked_by = $3 WHERE lower(name) = lower($1) AND revoked_at IS NULL`,
		name, now, author)
	if err == nil && revoked.RowsAffected() == 0 {
		return ErrNotFound.With("nobody named %s has a token", name)
	}
	return err
}

// Find gives the holder of a token that has not been revoked.
func Find(ctx context.Context, pool *pgxpool.Pool, token string) (person Person, found bool, err error) {
	if !strings.HasPrefix(token, tokenPrefix) {
		return Person{}, false, nil
	}
	err = pool.QueryRow(ctx, `SELECT name, role FROM tokens WHERE hash = $1 AND revoked_at IS NULL`, hash(token)).Scan(&person.Name, &person.Role)
	if errors.Is(err, pgx.ErrNoRows) {
		return Person{}, false, nil
	}
	return person, err == nil, err
}

// List gives every token that was ever issued, by name and then by age.
func List(ctx context.Context, db tickets.Querier) ([]Grant, error) {
	rows, _ := db.Query(ctx, `
		SELECT name, role, created_at, created_by, revoked_at, coalesce(revoked_by, '') FROM tokens ORDER BY lower(name), created_at, revoked_at`)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (g Grant, err error) {
		err = row.Scan(&g.Name, &g.Role, &g.CreatedAt, &g.CreatedBy, (*zeronull.Timestamptz)(&g.RevokedAt), &g.RevokedBy)
		return g, err
	})
}
