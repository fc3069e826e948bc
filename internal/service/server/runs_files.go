package server

import (
	"bytes"
	"cmp"
	"net/http"
	"path"
	"strconv"
	"strings"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports"
)

func (s *server) runFileRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodPost, path: "/v1/statements", roles: operators, timeout: bulkTimeout,
			summary: "Import the statement file that is the body, and run its days again.",
			query: []parameter{
				{"name", "The file's name."},
				{"account", "Whose it is, if the file fits several accounts; for a bank, a name of your own."},
				{"date", "The day that it must be of."},
				{"no_trades", "true declares, with no file, that the account had no trades on the date."},
			},
		}, s.importStatement),
		withJSON(route{
			method: http.MethodPost, path: "/v1/statements/{id}/withdraw", roles: operators,
			summary: "Set an imported statement aside, and run its days again without it.",
		}, s.withdrawStatement),
		{
			method: http.MethodGet, path: "/v1/reports/{period}", roles: viewers, timeout: bulkTimeout, handle: s.getWorkbook,
			summary: "Download the workbook of a date, or of a month such as 2026-03.",
			query:   []parameter{{"lang", "en or zh; the configured language if absent."}},
		},
		{
			method: http.MethodGet, path: "/v1/exports/{date}", roles: viewers, timeout: bulkTimeout, handle: s.getExport,
			summary: "Download a zip of the day's books, bills, carry, decisions and findings.",
			query:   []parameter{{"format", "Of the service's own books: csv, the default, or parquet."}},
		},
	}
}

func (s *server) importStatement(c *call, _ api.None) (runs.Receipt, error) {
	c.takeTime()
	query := c.request.URL.Query()
	in := runs.Import{Account: query.Get("account"), Author: c.caller.Name}
	var badName, badDay error
	if query.Get("no_trades") != "true" {
		in.Name, badName = fileName(query.Get("name"), "statement")
		in.Content = http.MaxBytesReader(c.ResponseWriter, c.request.Body, channels.MaxBillBytes)
	}
	if in.Account != "" && !config.IsAccountName(in.Account) {
		return runs.Receipt{}, refusal.ErrInvalidField.With("must be 1 to 32 of A-Z a-z 0-9 _ -").At("account")
	}
	in.Day, badDay = optionalDay("date", query.Get("date"))
	if err := cmp.Or(badDay, badName); err != nil {
		return runs.Receipt{}, err
	}
	return s.Runs.Import(c, in)
}

// fileName makes a name safe to become a path in an export.
func fileName(given, fallback string) (string, error) {
	name := cmp.Or(strings.TrimLeft(path.Base(strings.ReplaceAll(given, `\`, "/")), "./"), fallback)
	return name, refusal.CheckText("name", name, 200)
}

func (s *server) withdrawStatement(c *call, in api.Grounds) (runs.Receipt, error) {
	id, err := strconv.ParseInt(c.path("id"), 10, 64)
	if err != nil {
		return runs.Receipt{}, refusal.ErrInvalidField.With("must be a statement's number, as its day lists it").At("id")
	}
	return s.Runs.Withdraw(c, id, c.caller.Name, in.Reason)
}

func (c *call) offerFile(name, contentType string) {
	c.Header().Set("Content-Type", contentType)
	c.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

func parsePeriod(period string) (from, to reconcile.Day, _ error) {
	if month, err := periods.ParseMonth(period); err == nil {
		return month.First(), month.Last(), nil
	}
	day, err := reconcile.ParseDay(period)
	if err != nil {
		return 0, 0, refusal.ErrInvalidField.With("must be a date such as 2026-03-14, or a month such as 2026-03").At("period")
	}
	return day, day, nil
}

func (s *server) languageOf(c *call) (reports.Language, error) {
	language, err := reports.ParseLanguage(cmp.Or(c.request.URL.Query().Get("lang"), s.Language))
	if err != nil {
		return "", refusal.ErrInvalidField.With("must be en or zh").At("lang")
	}
	return language, nil
}

func (s *server) getWorkbook(c *call) error {
	c.takeTime()
	period := c.path("period")
	from, to, err := parsePeriod(period)
	if err != nil {
		return err
	}
	language, err := s.languageOf(c)
	if err != nil {
		return err
	}
	var workbook bytes.Buffer // so that a failure can still be answered as one
	if err := s.Files.Workbook(c, &workbook, from, to, language); err != nil {
		return err
	}
	c.offerFile("report-"+period+".xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet")
	_, _ = workbook.WriteTo(c) // it fails only if the client has gone
	return nil
}

func (s *server) getExport(c *call) error {
	c.takeTime()
	day, err := parseDay("date", c.path("date"))
	if err != nil {
		return err
	}
	format := reports.Format(cmp.Or(c.request.URL.Query().Get("format"), string(reports.CSV)))
	if format != reports.CSV && format != reports.Parquet {
		return refusal.ErrInvalidField.With("must be csv or parquet").At("format")
	}
	return s.sendZip(c, "export-"+day.String()+".zip", func(add nightly.AddFile) error { return s.Files.Export(c, day, format, add) })
}

func (s *server) sendZip(c *call, name string, files func(nightly.AddFile) error) error {
	begun := false
	err := nightly.Zip(c, s.Now(), func() { c.offerFile(name, "application/zip"); begun = true }, files)
	if err != nil && begun { // too late for a problem, and a zip that lacks its directory cannot be taken for whole
		s.complain("export", err)
		return nil
	}
	return err
}
