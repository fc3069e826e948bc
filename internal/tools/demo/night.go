package demo

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"text/tabwriter"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

// The orders that a fault is planted on. The first three are ordinary sales that the bill gets wrong.
const (
	repeatedLine, wrongFee, wrongAmount = "SO2001", "SO2002", "SO2003"
	neverHeard, paidAfterCancel         = "SO3001", "SO3002"
	noOrder                             = "SO9999"
	eveningSales                        = 20
)

func (s *stage) plantFaults(ctx context.Context) error {
	s.heading("Faults that no callback can show")
	s.skipTo(20, 0)
	for i := range eveningSales {
		if err := s.sell(ctx, []string{"alipay", "wechat"}[i/(eveningSales/2)], newOrder(fmt.Sprint("SO", 2001+i))); err != nil {
			return err
		}
	}
	unpaid := newOrder(neverHeard)
	unpaid.ExpiresIn = new(int64(2 * 24 * 3600))
	if err := cmp.Or(s.order(ctx, unpaid), s.order(ctx, newOrder(paidAfterCancel))); err != nil {
		return err
	}
	if _, err := api.Post[api.OrderSummary](ctx, s.shop, "/v1/orders/"+paidAfterCancel+"/cancel", api.None{}); err != nil {
		return err
	}
	for _, id := range []string{neverHeard, paidAfterCancel, noOrder} {
		if _, err := s.box.Force(sandbox.Capture{Account: "wechat", OrderID: id, Amount: price}); err != nil {
			return err
		}
	}
	s.box.TakeNotices()
	s.say("Among %d more sales, WeChat Pay takes three payments unannounced, and Alipay's bill gets three lines wrong.", eveningSales)
	return s.box.SetBillFault("alipay", channels.BillRequest{Day: s.day}, sandbox.BillFault{Edit: spoil})
}

func spoil(lines []sandbox.BillLine) []sandbox.BillLine {
	for i, line := range lines {
		switch line.OrderID {
		case repeatedLine:
			lines = append(lines, line)
		case wrongFee:
			lines[i].Fee += 50
		case wrongAmount:
			lines[i].Amount -= 100
		}
	}
	return lines
}

func (s *stage) date() reconcile.Day { return reconcile.DayOf(s.day) }

func (s *stage) night(ctx context.Context) error {
	s.heading("The nightly run")
	s.skipTo(24+10, 5)
	err := await(ctx, "the run", func() (bool, error) {
		days, err := s.server.Runs.List(ctx, 0, 1)
		return len(days) > 0 && days[0].State == runs.Finished, err
	})
	if err != nil {
		return err
	}
	result, err := s.server.Runs.Result(ctx, s.date(), s.date())
	if err == nil {
		s.say("The bills have come. Matching them with the orders and the stock flow gives %d findings.", len(result.Findings))
	}
	return err
}

// morning shows the tickets once the harmless ones have been repaired.
func (s *stage) morning(ctx context.Context) error {
	if _, err := s.awaitOrder(ctx, paidAfterCancel, hasReturnedAPayment); err != nil {
		return err
	}
	var filed api.Tickets
	err := await(ctx, "the repairs", func() (_ bool, err error) {
		filed, err = api.Get[api.Tickets](ctx, s.clerk, "/v1/tickets?state=all")
		return !slices.ContainsFunc(filed.Tickets, func(t api.Ticket) bool { return t.OrderID == neverHeard && t.State != tickets.Closed }), err
	})
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	for _, t := range filed.Tickets {
		fmt.Fprintf(table, "         ticket %d\t%s\t%s\t%s\t%s\t%s\n", t.ID, t.Account, t.OrderID, t.Kind, yuan(t.Amount), cmp.Or(t.Resolution, "for a person"))
	}
	brakes, err := api.Get[api.Brakes](ctx, s.clerk, "/v1/brakes")
	if err := cmp.Or(table.Flush(), err); err != nil {
		return err
	}
	for _, brake := range brakes.Brakes {
		if brake.Engaged {
			s.say("The brake is on for %s: its repairs and automatic refunds wait until a person has looked.", brake.Account)
		}
	}
	report, err := verify.Run(ctx, s.server.Pool, s.now())
	if err != nil {
		return err
	}
	if !report.OK {
		return fmt.Errorf("verify found a broken promise: %+v", report)
	}
	s.say("`reconctl verify` makes %d checks of the rows, and finds every promise kept.", len(report.Checks))
	return nil
}

func (s *stage) writeFiles(ctx context.Context) error {
	status, err := s.server.Runs.Status(ctx, s.date())
	if err != nil {
		return err
	}
	files := s.server.Files
	_, err = nightly.WriteFolder(s.Folder, func(add nightly.AddFile) error {
		return cmp.Or(
			files.Export(ctx, s.date(), reports.CSV, add),
			add("report.xlsx", func(w io.Writer) error { return files.Workbook(ctx, w, s.date(), s.date(), s.Language) }),
			add("run.json", func(w io.Writer) error {
				encoder := json.NewEncoder(w)
				encoder.SetIndent("", "  ")
				return encoder.Encode(status)
			}),
		)
	})
	if err == nil {
		fmt.Fprintf(s.Out, `
Open %s for the workbook. The books and bills are beside it, and give the same findings with no server:
  cd %s && reconctl reconcile --date %s --orders orders.csv --items items.csv --refunds refunds.csv \
    --stock stock.csv --statement statements --fee-rate wechat=0.6%% --fee-rate alipay=0.6%%
`, filepath.Join(s.Folder, "report.xlsx"), s.Folder, s.date())
	}
	return err
}
