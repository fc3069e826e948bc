package console

import (
	"bytes"
	"cmp"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

func (c *Console) monthRoutes() []route {
	show := ofMonth(c.showMonth)
	return []route{
		{path: "/months", role: staff.View, show: c.goToMonth},
		{path: "/months/{month}", role: staff.View, slow: true, show: show},
		{path: "/months/{month}/workbook", role: staff.View, slow: true, show: ofMonth(c.sendMonthsWorkbook)},
		{path: "/months/{month}/vouchers", role: staff.View, slow: true, show: ofMonth(c.sendVouchers)},
		{path: "/months/{month}/archive", role: staff.View, slow: true, show: ofMonth(c.sendArchive)},
		{path: "/months/{month}/close", role: staff.Approve, slow: true, show: show, act: onMonth(func(v *visit, month periods.Month) (periods.Status, error) {
			return c.Calendar.Close(v, month, v.Person.Name, v.typed("reason"))
		})},
		{path: "/months/{month}/reopen", role: staff.Operate, slow: true, show: show, act: onMonth(func(v *visit, month periods.Month) (periods.Status, error) {
			return c.Calendar.Reopen(v, month, v.Person.Name, v.typed("reason"), v.May(staff.Approve))
		})},
	}
}

func monthPath(month periods.Month) string { return Root + "/months/" + string(month) }

func ofMonth(show func(*visit, periods.Month) error) func(*visit) error {
	return func(v *visit) error {
		month, err := periods.ParseMonth(v.request.PathValue("month"))
		if err != nil {
			return err
		}
		return show(v, month)
	}
}

func onMonth(act func(*visit, periods.Month) (periods.Status, error)) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		month, err := periods.ParseMonth(v.request.PathValue("month"))
		if err == nil {
			_, err = act(v, month)
		}
		return monthPath(month), err
	}
}

func (c *Console) goToMonth(v *visit) error {
	month, err := periods.ParseMonth(cmp.Or(v.Query("month"), string(periods.MonthOf(v.Today()-1))))
	if err == nil {
		v.redirect(monthPath(month))
	}
	return err
}

type monthPage struct {
	periods.Status
	Before, After periods.Month
	IsOver        bool
	Verdict       string
	Unsettled     []string
	Totals        []reports.Takings
	Accounts      []reports.Takings
	Balances      []reports.RollForward
	HasRuns       bool
	language      text.Language
}

// Action words a line of the month's history.
func (p monthPage) Action(code string) string { return text.PeriodActions.In(p.language, code) }

// Rate gives the effective rate, if there is one.
func (monthPage) Rate(t reports.Takings) string {
	if rate, known := t.Rate(); known {
		return rate.String()
	}
	return ""
}

func (c *Console) showMonth(v *visit, month periods.Month) (err error) {
	language := reports.Language(v.language)
	p := monthPage{Before: periods.MonthOf(month.First() - 1), After: month.Next(), IsOver: month.Last() < v.Today(), language: v.language}
	if p.Status, err = c.Calendar.Status(v, month); err != nil {
		return err
	}
	p.Verdict, p.Unsettled = p.State(language), p.Outstanding.Lines(language)
	result, err := c.Calendar.Result(v, month)
	if err != nil {
		return err
	}
	if p.HasRuns = result != nil; p.HasRuns {
		stored, err := c.Calendar.StoredValue(v, result.From, result.To)
		if err != nil {
			return err
		}
		p.Totals, p.Accounts, p.Balances = reports.TakingsInAll(result), reports.TakingsByAccount(result), reports.RollForwards(result, stored, language)
	}
	return v.render("month", string(month), p)
}

const workbookType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

func (v *visit) offerFile(name, contentType string) {
	v.writer.Header().Set("Content-Type", contentType)
	v.writer.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
}

func (c *Console) sendMonthsWorkbook(v *visit, month periods.Month) error {
	var workbook bytes.Buffer // so that a failure can still be answered as one
	if err := c.Calendar.Workbook(v, &workbook, month.First(), month.Last(), reports.Language(v.language)); err != nil {
		return err
	}
	v.offerFile("report-"+string(month)+".xlsx", workbookType)
	_, _ = workbook.WriteTo(v.writer) // it fails only if the browser has gone
	return nil
}

var voucherEndings = map[vouchers.Format]string{vouchers.CSV: ".csv", vouchers.HLedger: ".journal", vouchers.Kingdee: ".xlsx", vouchers.U8: ".txt"}

func (c *Console) sendVouchers(v *visit, month periods.Month) error {
	booked, err := c.Calendar.Vouchers(v, month.First(), month.Last())
	if err != nil {
		return err
	}
	options := vouchers.Options{
		Format: cmp.Or(vouchers.Format(v.Query("format")), vouchers.CSV), Monthly: v.Query("period") == "month", Chart: booked.Chart, Language: reports.Language(v.language),
	}
	var file bytes.Buffer
	if options.Format == vouchers.CSV {
		file.WriteString("\ufeff") // a person opens this one in Excel, which needs the mark to read Chinese
	}
	if _, err := vouchers.Write(&file, booked.Journal, options); err != nil {
		return refusal.New(refusal.Invalid, "vouchers_not_written", err.Error())
	}
	v.offerFile("vouchers-"+string(month)+voucherEndings[options.Format], "application/octet-stream")
	_, _ = file.WriteTo(v.writer) // it fails only if the browser has gone
	return nil
}

func (c *Console) sendArchive(v *visit, month periods.Month) error {
	begun := false
	begin := func() { v.offerFile("export-"+string(month)+".zip", "application/zip"); begun = true }
	err := nightly.Zip(v.writer, c.Now(), begin, func(add nightly.AddFile) error {
		return c.Calendar.Archive(v, month, reports.Language(v.language), add)
	})
	if err != nil && begun { // too late for a page, and a zip that lacks its directory cannot be taken for whole
		c.Logger.Error("the archive was cut short", "month", month, "error", err)
		return nil
	}
	return err
}
