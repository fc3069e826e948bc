package runs

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/formats/books"
)

// Mapping gives the text of the outside books' mapping: its file, with what people have chosen since. It is empty if there is neither.
func (r *Runner) Mapping(ctx context.Context) (string, error) {
	if r.options.Outside == nil {
		return "", nil
	}
	return r.mappingWith(ctx)
}

func (r *Runner) mappingWith(ctx context.Context, more ...books.Choice) (string, error) {
	rows, _ := r.pool.Query(ctx, `SELECT choice FROM mapping_choices ORDER BY id`)
	choices, err := pgx.CollectRows(rows, pgx.RowTo[books.Choice])
	if err != nil {
		return "", err
	}
	return books.Amend(r.options.Outside.Mapping, append(choices, more...)...)
}

// Outline shows how an export would be read, with some further choices that are not kept.
func (r *Runner) Outline(ctx context.Context, role, name string, content []byte, trial ...books.Choice) (books.Outline, error) {
	if r.options.Outside == nil {
		return books.Outline{}, errOwnBooks
	}
	text, err := r.mappingWith(ctx, trial...)
	if err != nil {
		return books.Outline{}, err
	}
	mapping, err := books.ParseMapping("mapping", text)
	if err != nil {
		return books.Outline{}, err
	}
	outline, err := books.OutlineOf(ctx, books.Kind(role), name, content, mapping, r.options.Outside.tableOptions(r.zone))
	if err != nil {
		return outline, errBooksRefused.With("%s", readable(err))
	}
	return outline, nil
}

// Choose adds to the mapping, for every later reading of the books.
func (r *Runner) Choose(ctx context.Context, choice books.Choice, author string) error {
	if r.options.Outside == nil {
		return errOwnBooks
	}
	if _, err := books.Amend("", choice); err != nil {
		return errBooksRefused.With("%s", readable(err))
	}
	_, err := r.pool.Exec(ctx, `INSERT INTO mapping_choices (at, author, choice) VALUES ($1, $2, $3)`, r.now(), author, choice)
	return err
}
