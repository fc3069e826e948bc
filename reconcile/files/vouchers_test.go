package files

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// netOf checks that every voucher balances, and gives the net debit by role, and by role and account.
func netOf(t *testing.T, result *reconcile.Result, monthly bool) map[string]int64 {
	t.Helper()
	content, err := vouchers.StarterChart("small")
	must(t, err)
	path := filepath.Join(t.TempDir(), "chart.toml")
	must(t, os.WriteFile(path, bytes.Replace(content, []byte("# tax_rate"), []byte("tax_rate"), 1), 0o600))
	chart, err := vouchers.LoadChart(path)
	must(t, err)
	var out bytes.Buffer
	_, err = vouchers.Write(&out, vouchers.Book(result), vouchers.Options{Chart: chart, Monthly: monthly})
	must(t, err)
	rows, err := csv.NewReader(&out).ReadAll()
	must(t, err)
	net, balances := map[string]int64{}, map[string]int64{}
	for _, row := range rows[1:] {
		debit, err := money.Parse(row[7], 2)
		must(t, err)
		credit, err := money.Parse(row[8], 2)
		must(t, err)
		balances[row[1]] += debit - credit
		net[row[3]] += debit - credit
		net[row[3]+" "+row[6]] += debit - credit
	}
	for voucher, balance := range balances {
		if balance != 0 {
			t.Errorf("the voucher %s is out by %d", voucher, balance)
		}
	}
	maps.DeleteFunc(net, func(_ string, amount int64) bool { return amount == 0 })
	return net
}

// checkVouchers holds the vouchers against the figures that the engine sums apart from them.
func checkVouchers(t *testing.T, result *reconcile.Result) {
	t.Helper()
	net := netOf(t, result, false)
	if monthly := netOf(t, result, true); !maps.Equal(net, monthly) {
		t.Errorf("the months give %v, and their days %v", monthly, net)
	}
	want := map[string]int64{"suspense": 0}
	for _, s := range result.Settlements {
		if s.HasFunds {
			want["channel "+s.Account] = s.Closing - s.Opening
		}
	}
	for _, f := range result.Open {
		if f.Kind != reconcile.FeeMismatch {
			want["suspense"] -= f.Surplus()
		}
	}
	for what, amount := range want {
		if net[what] != amount {
			t.Errorf("%s nets %d, not %d", what, net[what], amount)
		}
	}
}

func shopJob(t *testing.T, folder fixtures.Folder, shape fixtures.Shape) Job {
	job := jobFor(t, folder)
	if shape == fixtures.Items {
		job.Items, job.Refunds, job.Stock, job.TopUps = nil, nil, nil, []string{filepath.Join(folder.Path, "top-ups.csv")}
	}
	return job
}

func TestVouchersFollowTheBalancesAndTheOpenFindings(t *testing.T) {
	for seed, shape := range []fixtures.Shape{fixtures.Tidy, fixtures.Items} {
		const count = 9
		folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{
			Seed: uint64(seed), Shape: shape, First: mustDay(t, "2026-03-27").Start(beijing.Zone), Days: count, Orders: 300, Faults: 12, Settlement: true, Span: true,
		})
		must(t, err)
		var results []*reconcile.Result
		var decisions []reconcile.Decision
		carry := t.TempDir()
		for _, day := range folders[:count] {
			job := shopJob(t, day, shape)
			job.CarryDir, job.Engine.Decisions = carry, decisions
			result, err := Run(t.Context(), job)
			must(t, err)
			results, decisions = append(results, result), nil
			checkVouchers(t, reconcile.Chain(results...))
			for i, f := range result.Open { // the next day takes some of them, and may clear those too
				if i%3 < 2 {
					action := []reconcile.Action{reconcile.WriteOff, reconcile.Accept}[i%3]
					decisions = append(decisions, reconcile.Decision{Key: f.Key, Action: action, Reason: day.Path, By: "li", IfKnown: true})
				}
			}
		}
		if net := netOf(t, reconcile.Chain(results...), false); net["loss"] == 0 || net["tax"] == 0 || (net["stored_value"] == 0) != (shape == fixtures.Tidy) {
			t.Errorf("%s: %v", shape, net)
		}

		job := shopJob(t, folders[count], shape)
		out := t.TempDir()
		job.Vouchers, job.VoucherOptions.Format, job.Language, job.Matched = filepath.Join(out, "month.journal"), vouchers.HLedger, reports.Chinese, filepath.Join(out, "matched.csv")
		month, err := Run(t.Context(), job)
		must(t, err)
		checkVouchers(t, month)
		hledger := exec.CommandContext(t.Context(), "hledger", "-f", job.Vouchers, "check", "--strict", "ordereddates")
		hledger.Env = append(os.Environ(), "LC_ALL=C.UTF-8")
		if said, err := hledger.CombinedOutput(); err != nil {
			t.Errorf("hledger, which scripts/install-missing installs: %v\n%s", err, said)
		}
		matched, err := os.ReadFile(job.Matched)
		must(t, err)
		if rows := int64(strings.Count(string(matched), "\n") - 1); rows < month.Counts.MatchedPayments+month.Counts.MatchedRefunds {
			t.Errorf("%d pairs are listed of %+v", rows, month.Counts)
		}

		var breaks, unexplained int64
		for _, s := range month.Settlements {
			breaks += s.Breaks
		}
		for _, roll := range reports.RollForwards(month, reports.StoredValue{}, reports.English) {
			unexplained += roll.Difference
		}
		if breaks == 0 || unexplained != breaks {
			t.Errorf("%s: the balances leave %d, and the planted breaks are %d", shape, unexplained, breaks)
		}
	}
}

func mustDay(t *testing.T, text string) reconcile.Day {
	day, err := reconcile.ParseDay(text)
	must(t, err)
	return day
}

func TestADayWithNoBillIsNamedAndNotBooked(t *testing.T) {
	folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{Days: 3, Orders: 30, Span: true})
	must(t, err)
	job := jobFor(t, folders[3])
	job.Statements = slices.Concat(jobFor(t, folders[0]).Statements, jobFor(t, folders[2]).Statements)
	var notes string
	job.Vouchers, job.Notes = filepath.Join(t.TempDir(), "vouchers.csv"), func(given []string) { notes = fmt.Sprint(given) }
	_, err = Run(t.Context(), job)
	must(t, err)
	written, err := os.ReadFile(job.Vouchers)
	must(t, err)
	if !strings.Contains(notes, "WeChat Pay was not checked on 2026-03-15") || !strings.Contains(notes, "no tax is split off") ||
		strings.Contains(string(written), "2026-03-15") || !strings.Contains(string(written), "2026-03-16-01") {
		t.Errorf("%s\n%s", notes, written)
	}
}
