package staff

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/alexedwards/argon2id"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/semaphore"
	"golang.org/x/text/unicode/norm"

	"github.com/reconctl/reconctl/internal/base/refusal"
)

const (
	// InvitationLife covers a weekend between an engineer's command and a clerk's first morning.
	InvitationLife = 72 * time.Hour
	// ShortestPassword is in characters.
	ShortestPassword = 10
	longestPassword  = 200

	// A name gets mostTries at signing in, and more only when triesWindow has passed since the first.
	mostTries   = 5
	triesWindow = 15 * time.Minute
)

// ErrBadInvitation is the refusal for a link that is unknown, used or too old.
var ErrBadInvitation = refusal.New(refusal.NotFound, "invitation_not_found", "this link has been used or has expired; ask for a new one")

var (
	errWrongPassword = refusal.New(refusal.Forbidden, "wrong_password", "the name or the password is wrong").At("password")
	errTooManyTries  = refusal.New(refusal.TooMany, "too_many_tries", "too many failed tries; wait a quarter of an hour, or ask for a new link").At("password")
)

var (
	hashCost = &argon2id.Params{Memory: 19 << 10, Iterations: 2, Parallelism: 1, SaltLength: 16, KeyLength: 32}
	// hashing bounds the memory and the cores that a rush of sign-ins takes from the orders.
	hashing = semaphore.NewWeighted(2)
	// nobodysHash is checked for an unknown name, so that the answer takes as long as for a known one.
	nobodysHash = sync.OnceValues(func() (string, error) { return argon2id.CreateHash(rand.Text(), hashCost) })
)

// Login stands for a person who has given their password. It ends when they are revoked, or set another.
type Login string

// Invite gives the code of a link at which a person can set a password, once. It takes the place of any earlier link.
func Invite(ctx context.Context, pool *pgxpool.Pool, name string, now time.Time) (code string, _ error) {
	if err := refusal.CheckName("name", name); err != nil {
		return "", err
	}
	code = rand.Text()
	invited, err := pool.Exec(ctx, `
		INSERT INTO passwords (token_hash, invitation_hash, invited_at) SELECT hash, $2, $3 FROM tokens WHERE lower(name) = lower($1) AND revoked_at IS NULL
		ON CONFLICT (token_hash) DO UPDATE SET invitation_hash = $2, invited_at = $3`, name, hash(code), now)
	if err == nil && invited.RowsAffected() == 0 {
		return "", ErrNotFound.With("nobody named %s has a token", name)
	}
	return code, err
}

const selectPeople = `SELECT name, role FROM passwords JOIN tokens ON hash = token_hash AND revoked_at IS NULL `

// Invited gives the person whom a link is for.
func Invited(ctx context.Context, pool *pgxpool.Pool, code string, now time.Time) (person Person, _ error) {
	err := pool.QueryRow(ctx, selectPeople+`WHERE invitation_hash = $1 AND invited_at > $2`, hash(code), now.Add(-InvitationLife)).Scan(&person.Name, &person.Role)
	if errors.Is(err, pgx.ErrNoRows) {
		return person, ErrBadInvitation
	}
	return person, err
}

// SetPassword uses up a link, and ends the person's earlier logins.
func SetPassword(ctx context.Context, pool *pgxpool.Pool, code, password string, now time.Time) (Login, error) {
	person, err := Invited(ctx, pool, code, now)
	if err != nil {
		return "", err
	}
	password = fold(password)
	if length := utf8.RuneCountInString(password); length < ShortestPassword || length > longestPassword {
		return "", refusal.ErrInvalidField.With("must have %d to %d characters", ShortestPassword, longestPassword).At("password")
	}
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", err
	}
	hashed, err := argon2id.CreateHash(password, hashCost)
	hashing.Release(1)
	if err != nil {
		return "", err
	}
	login := rand.Text()
	set, err := pool.Exec(ctx, `
		WITH forgiven AS (DELETE FROM sign_in_tries WHERE name_hash = sha256(convert_to(lower($4), 'UTF8')))
		UPDATE passwords SET password_hash = $2, login = $3, invitation_hash = NULL, invited_at = NULL WHERE invitation_hash = $1`,
		hash(code), hashed, login, person.Name)
	if err == nil && set.RowsAffected() == 0 {
		return "", ErrBadInvitation
	}
	return Login(login), err
}

// fold makes full-width letters, which a Chinese input method may type unasked, the same as the usual ones.
func fold(password string) string { return norm.NFKC.String(password) }

// SignIn checks a password. Each try is counted before it is judged, so tries made at once cannot pass the limit.
func SignIn(ctx context.Context, pool *pgxpool.Pool, name, password string, now time.Time) (Login, error) {
	name = strings.TrimSpace(name)
	if refusal.CheckName("name", name) != nil {
		return "", errWrongPassword
	}
	var key []byte
	var tries int
	var hashed, login *string
	err := pool.QueryRow(ctx, `
		WITH counted AS (
			INSERT INTO sign_in_tries AS t VALUES (sha256(convert_to(lower($1), 'UTF8')), 1, $2)
			ON CONFLICT (name_hash) DO UPDATE SET tries = CASE WHEN t.since > $3 THEN t.tries + 1 ELSE 1 END, since = CASE WHEN t.since > $3 THEN t.since ELSE $2 END
			RETURNING name_hash, tries)
		SELECT name_hash, tries, password_hash, login FROM counted
		LEFT JOIN (passwords JOIN tokens ON hash = token_hash AND revoked_at IS NULL) ON lower(name) = lower($1)`,
		name, now, now.Add(-triesWindow)).Scan(&key, &tries, &hashed, &login)
	if err != nil {
		return "", err
	} else if tries > mostTries {
		return "", errTooManyTries
	}
	if err := checkPassword(ctx, password, hashed); err != nil {
		return "", err
	}
	_, err = pool.Exec(ctx, `DELETE FROM sign_in_tries WHERE name_hash = $1`, key)
	return Login(*login), err
}

func checkPassword(ctx context.Context, password string, hashed *string) error {
	if err := hashing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer hashing.Release(1)
	against, err := nobodysHash()
	if err != nil {
		return err
	} else if hashed != nil {
		against = *hashed
	}
	matches, err := argon2id.ComparePasswordAndHash(fold(password), against)
	if err == nil && (!matches || hashed == nil) {
		return errWrongPassword
	}
	return err
}

// FindLogin gives the person whose login it is, unless it has ended.
func FindLogin(ctx context.Context, pool *pgxpool.Pool, login Login) (person Person, found bool, _ error) {
	err := pool.QueryRow(ctx, selectPeople+`WHERE login = $1`, login).Scan(&person.Name, &person.Role)
	if errors.Is(err, pgx.ErrNoRows) {
		return person, false, nil
	}
	return person, err == nil, err
}

// ForgetTries clears away the failed tries that no longer count.
func ForgetTries(ctx context.Context, pool *pgxpool.Pool, now time.Time) error {
	_, err := pool.Exec(ctx, `DELETE FROM sign_in_tries WHERE since <= $1`, now.Add(-triesWindow))
	return err
}

// Names lists the people who have not been revoked.
func Names(ctx context.Context, pool *pgxpool.Pool) ([]string, error) {
	rows, _ := pool.Query(ctx, `SELECT name FROM tokens WHERE revoked_at IS NULL ORDER BY lower(name)`)
	return pgx.CollectRows(rows, pgx.RowTo[string])
}
