package console

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

const overviewDays = 30

func (c *Console) overviewRoutes() []route {
	return []route{{path: "", role: staff.View, show: c.showOverview}}
}

type overviewPage struct {
	Yesterday standing
	Behind    []standing // earlier days that wait or fail
	Backlog   tickets.Backlog
	Ages      []ageGroup
	Brakes    []brake.Status // that are on
	MoneyDay  reconcile.Day  // the newest that has figures
	Money     []reconcile.Settlement
	Charts    []chart
	Calendar  []*standing // whole weeks from Monday; nil before the first day
}

type ageGroup struct {
	Label       string
	Days        int
	Count, Most int64
}

func (c *Console) showOverview(v *visit) (err error) {
	var p overviewPage
	from, to := v.Today()-overviewDays, v.Today()-1
	started, err := c.Runs.List(v, to+1, overviewDays)
	if err != nil {
		return err
	}
	var backlog errgroup.Group // both counts are slow on a day with a flood of tickets
	backlog.Go(func() (err error) {
		p.Backlog, err = tickets.BacklogOf(v, c.Pool, v.Person.Name, c.Now())
		return err
	})
	days, err := c.standings(v, from, to, started)
	if err := errors.Join(err, backlog.Wait()); err != nil {
		return err
	}
	p.Yesterday, p.Calendar = days[len(days)-1], make([]*standing, (from.Start(c.Zone).Weekday()+7-time.Monday)%7)
	for i, day := range days {
		if p.Calendar = append(p.Calendar, &days[i]); day.Day < to && (day.State == runs.Waiting || day.Problem != "") {
			p.Behind = append(p.Behind, day)
		}
	}
	p.Ages = v.ageGroups(p.Backlog)
	if p.Brakes, err = c.Desk.Brakes(v); err != nil {
		return err
	}
	p.Brakes = slices.DeleteFunc(p.Brakes, func(b brake.Status) bool { return !b.Engaged })
	briefs, err := c.Runs.Briefs(v, from, to)
	if err != nil {
		return err
	}
	for _, brief := range briefs {
		if money := byCurrency(brief.Settlements); money != nil {
			p.MoneyDay, p.Money = brief.Day, money
		}
	}
	p.Charts = chartsOf(from, to, briefs)
	return v.render("overview", v.say("Overview"), p)
}

func (v *visit) ageGroups(backlog tickets.Backlog) (groups []ageGroup) {
	for i, days := range tickets.Ages {
		label := v.say("Over %d days", days)
		if i == 0 {
			label = v.say("Under a day")
		} else if i+1 < len(tickets.Ages) {
			label = v.say("%d to %d days", days, tickets.Ages[i+1])
		}
		groups = append(groups, ageGroup{label, days, backlog.ByAge[i], max(1, slices.Max(backlog.ByAge[:]))})
	}
	return groups
}

// byCurrency sums the accounts at channels. Stored value is left out, since spending it brings in no money.
func byCurrency(settlements []reconcile.Settlement) (sums []reconcile.Settlement) {
	for _, s := range settlements {
		if s.Account == reconcile.ChannelWallet {
			continue
		}
		i := slices.IndexFunc(sums, func(sum reconcile.Settlement) bool { return sum.Currency == s.Currency })
		if i < 0 {
			i, sums = len(sums), append(sums, reconcile.Settlement{Currency: s.Currency})
		}
		sum := &sums[i]
		sum.Payments, sum.Refunds, sum.Fees, sum.Net = sum.Payments+s.Payments, sum.Refunds+s.Refunds, sum.Fees+s.Fees, sum.Net+s.Net
		sum.InTransit, sum.Overdue = sum.InTransit+s.InTransit, sum.Overdue+s.Overdue
	}
	slices.SortFunc(sums, func(a, b reconcile.Settlement) int { return cmp.Compare(a.Currency, b.Currency) })
	return sums
}
