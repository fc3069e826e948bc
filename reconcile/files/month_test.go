package files

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reconcile"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func jobFor(t testing.TB, folder fixtures.Folder) Job {
	rate, err := reconcile.ParseRate(fixtures.FeeRate)
	must(t, err)
	in := func(name string) []string { return []string{filepath.Join(folder.Path, name)} }
	return Job{
		Engine: reconcile.Options{
			Day: reconcile.DayOf(folder.First), LastDay: reconcile.DayOf(folder.Last), Zone: folder.First.Location(),
			FeeRates: map[string]reconcile.Rate{"wechat": rate, "alipay": rate},
		},
		Orders: in("orders.csv"), Items: in("items.csv"), Refunds: in("refunds.csv"), Stock: in("stock.csv"), Statements: in("statements"),
	}
}

// findsExactly runs the job, and holds its findings, with their days, against the planted faults.
func findsExactly(t *testing.T, job Job, planted []fixtures.Fault) *reconcile.Result {
	t.Helper()
	job.CarryDir = cmp.Or(job.CarryDir, t.TempDir())
	result, err := Run(t.Context(), job)
	must(t, err)
	surplus := map[fixtures.Fault]int{}
	for _, f := range result.Findings {
		surplus[fixtures.Fault{Date: f.Day.String(), Kind: string(f.Kind), OrderID: f.OrderID}]++
	}
	for _, fault := range planted {
		surplus[fault]--
	}
	for fault, n := range surplus {
		if n != 0 {
			t.Errorf("%v: found %+d times more than planted", fault, n)
		}
	}
	if len(result.Warnings) > 0 || slices.ContainsFunc(result.Checks, func(c reconcile.Check) bool { return !c.Checked }) {
		t.Errorf("%s: warnings %v, checks %v", result.From, result.Warnings, result.Checks)
	}
	return result
}

func TestAMonthGivesEachFaultDayByDayAndAsARange(t *testing.T) {
	folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{Seed: 3, Days: 31, Orders: 60, Faults: 4, Settlement: true, Span: true})
	must(t, err)
	days, month := folders[:31], folders[31]

	var results []*reconcile.Result
	carry := filepath.Join(t.TempDir(), "carry")
	for _, day := range days {
		job := jobFor(t, day)
		job.CarryDir = carry
		results = append(results, findsExactly(t, job, day.Expected))
	}
	chained := reconcile.Chain(results...)
	for _, kind := range reconcile.Kinds() {
		if kind != reconcile.Chargeback && !slices.ContainsFunc(chained.Findings, func(f reconcile.Finding) bool { return f.Kind == kind }) {
			t.Errorf("the month has no %s", kind)
		}
	}

	dailyBills := jobFor(t, month)
	dailyBills.Statements = nil
	for _, day := range days {
		dailyBills.Statements = append(dailyBills.Statements, jobFor(t, day).Statements...)
	}
	want := digest(chained)
	for name, job := range map[string]Job{"one bill a month": jobFor(t, month), "one bill a day": dailyBills} {
		for what, got := range digest(findsExactly(t, job, month.Expected)) {
			if got != want[what] {
				t.Errorf("%s: %s differ from those of the days one by one:\n%s\n%s", name, what, got, want[what])
			}
		}
	}
}

// digest gives what does not depend on which files held the rows.
func digest(r *reconcile.Result) map[string]string {
	parts := map[string]string{}
	for what, findings := range map[string][]reconcile.Finding{"new": r.Findings, "open": r.Open, "cleared": r.Cleared} {
		for _, f := range findings {
			parts[what+" findings"] += fmt.Sprintln(f.Day, f.Kind, f.Key, f.Amount, f.Age)
		}
	}
	for _, w := range r.Waiting {
		parts["waiting records"] += fmt.Sprintln(w.Since, w.Reason, w.OrderID, w.Amount)
	}
	for _, p := range r.Payouts {
		parts["payouts"] += fmt.Sprintln(p.Day, p.Account, p.State, p.Sent.Amount)
	}
	for _, b := range r.Bridges {
		// A month's export knows how a PENDING refund ended, so a payment that it explains never waits.
		steps := slices.DeleteFunc(slices.Clone(b.Steps), func(s reconcile.Step) bool {
			return s.Class == reconcile.ClassWaitingIn || s.Class == reconcile.ClassWaitingOut
		})
		parts["bridges"] += fmt.Sprintln(b.Account, b.Currency, b.Leg, b.Books, steps, b.Statement)
	}
	parts["settlements"] = fmt.Sprint(r.Settlements)
	parts["counts"] = fmt.Sprint(r.Counts.MatchedPayments, r.Counts.MatchedRefunds, len(r.Unassigned))
	return parts
}

// BenchmarkDay reads and reconciles a generated day of both channels, on every core.
func BenchmarkDay(b *testing.B) {
	const orders = 200_000
	folders, err := fixtures.Generate(b.Context(), b.TempDir(), fixtures.Options{Orders: orders, Faults: 200})
	must(b, err)
	for b.Loop() {
		_, err := Run(b.Context(), jobFor(b, folders[0]))
		must(b, err)
	}
	b.ReportMetric(float64(b.N*orders)/b.Elapsed().Seconds(), "orders/s")
}
