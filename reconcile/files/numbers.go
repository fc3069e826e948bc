package files

import (
	"context"
	"errors"

	"github.com/reconctl/reconctl/internal/formats/numbers"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// readNumbers reads the tables that say which order each of a channel's numbers belongs to.
func (r *run) readNumbers(ctx context.Context) error {
	files, err := new(lister).list(ctx, r.Numbers...)
	errs := []error{err}
	r.reader.orderOfNumber = numbers.Orders{}
	for _, f := range files {
		errs = append(errs, r.readNumberFile(ctx, f.path))
	}
	return errors.Join(errs...)
}

func (r *run) readNumberFile(ctx context.Context, path string) (err error) {
	file, err := table.Open(path, table.Options{Encoding: r.Encoding})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	input := reconcile.Input{Role: numbers.Role, Name: file.Name, Bytes: file.Size}
	if input.Rows, err = r.reader.orderOfNumber.Read(ctx, file); err == nil {
		input.SHA256, err = file.SHA256()
	}
	r.consulted = append(r.consulted, input)
	return err
}
