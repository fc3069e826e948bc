package doctor

import (
	"context"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/service/wiring"
)

func (e *examination) outsideBooks(ctx context.Context) {
	const name = "books.source"
	outside := wiring.OutsideBooks(e.settings)
	if outside == nil {
		return
	}
	switch err := outside.Try(ctx, e.Now().In(e.settings.Zone.Location)); {
	case err != nil:
		e.fail(name, err.Error(), "Correct the [books] section or its mapping; docs/own-books.md describes both.")
	case e.settings.Books.Source == config.BooksSQL:
		e.pass(name, "each query runs, and its columns are recognised")
	default:
		e.pass(name, "they come as files")
	}
}
