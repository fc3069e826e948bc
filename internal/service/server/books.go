package server

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile/runs"
)

var errOutsideBooks = refusal.New(refusal.Conflict, "books_are_outside",
	"this service reconciles another system's books, so it keeps no orders, stock or wallets, and moves no money")

// ownBooksOnly refuses some routes, with the reason, if the books are another system's.
func (s *server) ownBooksOnly(routes []route) []route {
	for i := range routes {
		if s.OutsideBooks {
			routes[i].handle = func(*call) error { return errOutsideBooks }
		}
	}
	return routes
}

func (s *server) booksRoutes() []route {
	return []route{withJSON(route{
		method: http.MethodPost, path: "/v1/books", roles: append([]staff.Role{staff.Shop}, operators...), timeout: bulkTimeout,
		summary: "Import another system's books, and run their days. The body is multipart/form-data, with a part for each file, " +
			"named orders, top_ups, items, refunds or stock.",
		query: []parameter{
			{"date", "The day that they are of."},
			{"from", "In place of date, their first day."},
			{"to", "Their last day."},
		},
	}, s.importBooks)}
}

func (s *server) importBooks(c *call, _ api.None) (receipt runs.BooksReceipt, _ error) {
	c.takeTime()
	query := c.request.URL.Query()
	date, badDate := optionalDay("date", query.Get("date"))
	from, badFrom := optionalDay("from", query.Get("from"))
	to, badTo := optionalDay("to", query.Get("to"))
	if err := cmp.Or(badDate, badFrom, badTo); err != nil {
		return receipt, err
	} else if date != 0 && from+to != 0 {
		return receipt, refusal.ErrInvalidField.With("cannot be combined with from and to").At("date")
	}
	c.request.Body = http.MaxBytesReader(c.ResponseWriter, c.request.Body, channels.MaxBillBytes)
	parts, err := c.request.MultipartReader()
	if err != nil {
		return receipt, refusal.ErrInvalidField.With("must be multipart/form-data, as curl -F orders=@FILE sends").At("body")
	}
	delivery := &runs.Delivery{From: cmp.Or(date, from), To: cmp.Or(date, to), Author: c.caller.Name}
	for {
		part, err := parts.NextPart()
		if errors.Is(err, io.EOF) && errors.Unwrap(err) == nil { // a wrapped one means that the body was cut short
			return s.Runs.ImportBooks(c, delivery)
		} else if err != nil {
			return receipt, refusal.ErrInvalidField.With("did not arrive whole: %v", err).At("body")
		}
		name, err := fileName(part.FileName(), part.FormName())
		if err == nil {
			err = delivery.Add(part.FormName(), name, part)
		}
		if err != nil {
			return receipt, err
		}
	}
}
