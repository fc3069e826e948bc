package files

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reconcile"
)

func TestAMonthInBerlinGivesExactlyItsFaults(t *testing.T) {
	for seed, faults := range []int{0, 1, 1} {
		folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{
			Shape: fixtures.Berlin, Seed: uint64(seed), First: time.Date(2026, time.Month(2+seed), 1, 0, 0, 0, 0, time.UTC), Days: 31, Orders: 20, Faults: faults,
		})
		must(t, err)
		month := folders[0]
		job := Job{
			Engine: reconcile.Options{Day: reconcile.DayOf(month.First), LastDay: reconcile.DayOf(month.Last), Zone: month.First.Location()},
			Orders: []string{filepath.Join(month.Path, "orders.csv")}, Statements: []string{filepath.Join(month.Path, "statements")}, CarryDir: t.TempDir(),
		}
		result, err := Run(t.Context(), job)
		must(t, err)
		var found []fixtures.Fault
		for _, f := range result.Findings {
			found = append(found, fixtures.Fault{Date: f.Day.String(), Kind: string(f.Kind), OrderID: f.OrderID})
		}
		slices.SortFunc(found, func(a, b fixtures.Fault) int { return cmp.Or(cmp.Compare(a.Date, b.Date), cmp.Compare(a.Kind, b.Kind)) })
		if !slices.Equal(found, month.Expected) || len(found) != 8*faults || len(result.Cleared) != faults || !result.Complete() || len(result.Warnings) > 0 {
			t.Errorf("seed %d: found %v, planted %v, cleared %d, warnings %v", seed, found, month.Expected, len(result.Cleared), result.Warnings)
		}
		for _, s := range result.Settlements {
			other := s.Other
			for _, step := range result.FundsSteps {
				if step.Account == s.Account && step.Currency == s.Currency {
					other -= step.Amount
				}
			}
			if other != 0 || s.Breaks != 0 || s.Opening+s.Net+s.Other-s.PaidOut != s.Closing {
				t.Errorf("seed %d: does not close: %+v", seed, s)
			}
		}
	}
}

func TestAReportWhoseTimesNameNoZone(t *testing.T) {
	folder := t.TempDir()
	write := func(name, text string) []string {
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
		return []string{filepath.Join(folder, name)}
	}
	berlin, err := time.LoadLocation(fixtures.BerlinZone)
	must(t, err)
	day, _ := reconcile.ParseDay("2026-03-14")
	job := Job{
		Engine: reconcile.Options{Day: day, Zone: berlin}, ZoneIsDefault: true, CarryDir: t.TempDir(),
		// The second order is of the night after the report's day in UTC, and the first is known to Stripe only by its payment's id.
		Orders: write("orders.csv", "order_id,status,channel,amount,currency,paid_at,transaction_id\nA1,PAID,Stripe,12.00,EUR,2026-03-15 00:30:00,pi_1\n"+
			"A2,PAID,Stripe,5.00,EUR,2026-03-15 01:30:00,pi_2\n"),
		Statements: write("stripe.csv", "balance_transaction_id,created,currency,gross,fee,net,reporting_category,payment_intent_id\ntxn_1,2026-03-14 23:30:00,eur,12.00,0.43,11.57,charge,pi_1\n"),
	}
	if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), "--statement-zone stripe=ZONE") {
		t.Errorf("got %v", err)
	}
	job.StatementZones = map[string]*time.Location{"stripe": time.UTC}
	result, err := Run(t.Context(), job)
	must(t, err)
	if result.Counts.MatchedPayments != 1 || len(result.Findings) > 0 {
		t.Errorf("got %+v and %+v", result.Counts, result.Findings)
	}
}
