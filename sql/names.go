package sql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/pressly/goose/v3"
)

// ErrNameClash means that the schema holds another program's tables under names that reconctl needs.
var ErrNameClash = errors.New("give reconctl a database of its own, or a schema of its own that is alone on its user's search_path")

var createdName = regexp.MustCompile(`(?m)^CREATE (?:TABLE|VIEW) (\w+)`)

// CheckNames returns ErrNameClash if a migration that has yet to be applied would meet someone else's table. It writes nothing.
func CheckNames(ctx context.Context, pool *pgxpool.Pool) error {
	applied, _, err := Versions(ctx, pool)
	if err != nil {
		return err
	}
	names, err := namesAfter(applied)
	if err != nil {
		return err
	}
	var schema *string
	var taken []string
	var hasVersions bool
	err = pool.QueryRow(ctx, `
		WITH here AS (SELECT relname::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = current_schema())
		SELECT current_schema(), ARRAY(SELECT relname FROM here WHERE relname = ANY ($1) ORDER BY 1), 'goose_db_version' IN (TABLE here)`,
		names).Scan(&schema, &taken, &hasVersions)
	if err != nil {
		return err
	}
	if schema == nil {
		return errors.New("no schema on the search_path exists, or this user may use none of them")
	}
	// A first start that was cut short leaves the table too, with no version in it.
	if applied == 0 && hasVersions {
		if err := pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM goose_db_version WHERE version_id > 0)`).Scan(&hasVersions); err != nil {
			return err
		}
		if hasVersions {
			taken = append(taken, "goose_db_version")
		}
	}
	if len(taken) > 0 {
		return fmt.Errorf("the schema %s has tables that are not reconctl's, under names that it needs (%s): %w", *schema, strings.Join(taken, ", "), ErrNameClash)
	}
	return nil
}

// namesAfter lists the tables and views that first appear in a later migration than the given one.
func namesAfter(version int64) (names []string, err error) {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, file := range files {
		number, numberErr := goose.NumericComponent(file.Name())
		text, err := migrations.ReadFile("migrations/" + file.Name())
		if err = errors.Join(numberErr, err); err != nil {
			return nil, err
		}
		for _, match := range createdName.FindAllStringSubmatch(string(text), -1) {
			if number > version && !seen[match[1]] {
				names = append(names, match[1])
			}
			seen[match[1]] = true
		}
	}
	return names, nil
}
