package console

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reports"
)

func (c *Console) dayRoutes() []route {
	return []route{
		{path: "/days", role: staff.View, show: c.goToDay},
		{path: "/days/{date}", role: staff.View, show: c.showDay},
		{path: "/days/{date}/workbook", role: staff.View, slow: true, show: c.sendWorkbook},
		{path: "/days/{date}/run", role: staff.Operate, show: c.showDay, act: onDay(c.runAgain)},
		{path: "/days/{date}/no-trades", role: staff.Operate, show: c.showDay, act: onDay(c.declareNoTrades)},
		{path: "/days/{date}/withdraw", role: staff.Operate, show: c.showDay, act: onDay(c.withdraw)},
		{path: "/days/{date}/skip", role: staff.Approve, slow: true, show: c.showDay, act: onDay(c.skip)},
	}
}

func dayPath(day reconcile.Day) string { return Root + "/days/" + day.String() }

func (v *visit) day() (reconcile.Day, error) { return parseDay("date", v.request.PathValue("date")) }

func onDay(act func(*visit, reconcile.Day) error) func(*visit) (string, error) {
	return func(v *visit) (string, error) {
		day, err := v.day()
		if err != nil {
			return "", err
		}
		return dayPath(day), act(v, day)
	}
}

func (c *Console) goToDay(v *visit) (err error) {
	day := v.Today() - 1
	if typed := v.Query("date"); typed != "" {
		day, err = parseDay("date", typed)
	}
	if err == nil {
		v.redirect(dayPath(day))
	}
	return err
}

type dayPage struct {
	standing
	Before, After reconcile.Day
	Brief         *runs.Brief // nil until a pass has finished
	Bridges       []reconcile.Bridge
	Withdrawable  []runs.Bill
}

func (c *Console) standingOf(v *visit, day reconcile.Day) (standing, error) {
	var started []runs.Status
	status, err := c.Runs.Status(v, day)
	if refused, ok := errors.AsType[*refusal.Error](err); err == nil {
		started = append(started, status)
	} else if !ok || refused.Class != refusal.NotFound {
		return standing{}, err
	}
	all, err := c.standings(v, day, day, started)
	return all[0], err
}

func (c *Console) showDay(v *visit) error {
	day, err := v.day()
	if err != nil {
		return err
	}
	p := dayPage{Before: day - 1, After: day + 1}
	if p.standing, err = c.standingOf(v, day); err != nil {
		return err
	}
	briefs, err := c.Runs.Briefs(v, day, day)
	if err != nil {
		return err
	} else if len(briefs) > 0 {
		p.Brief = &briefs[0]
		for _, b := range p.Brief.Bridges {
			if b.Books.Count+b.Statement.Count > 0 || len(b.Steps) > 0 {
				p.Bridges = append(p.Bridges, b)
			}
		}
	}
	for _, bill := range p.Bills {
		if bill.Author != "" {
			p.Withdrawable = append(p.Withdrawable, bill)
		}
	}
	return v.render("day", day.String(), p)
}

func (c *Console) sendWorkbook(v *visit) error {
	day, err := v.day()
	if err != nil {
		return err
	}
	var workbook bytes.Buffer // so that a failure can still be answered as one
	if err := c.Files.Workbook(v, &workbook, day, day, reports.Language(v.language)); err != nil {
		return err
	}
	v.offerFile("report-"+day.String()+".xlsx", workbookType)
	_, _ = workbook.WriteTo(v.writer) // it fails only if the browser has gone
	return nil
}

func (c *Console) runAgain(v *visit, day reconcile.Day) error {
	if err := c.Runs.Start(v, day); err != nil {
		return err
	}
	c.Logger.Info("run asked for", "date", day, "by", v.Person.Name)
	v.tell("The run has started. If the books and bills are as before, nothing will change.")
	return nil
}

func (c *Console) declareNoTrades(v *visit, day reconcile.Day) error {
	_, err := c.Runs.Import(v, runs.Import{Account: v.typed("account"), Day: day, Author: v.Person.Name})
	return err
}

func (c *Console) withdraw(v *visit, _ reconcile.Day) error {
	id, _ := strconv.ParseInt(v.typed("bill"), 10, 64) // what is no number names no statement
	_, err := c.Runs.Withdraw(v, id, v.Person.Name, v.typed("reason"))
	if err == nil {
		v.tell("The statement is withdrawn, and its days are being reconciled again.")
	}
	return err
}

func (c *Console) skip(v *visit, day reconcile.Day) error {
	return c.Runs.Skip(v, day, v.Person.Name, v.typed("reason"))
}
