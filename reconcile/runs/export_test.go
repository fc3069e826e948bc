package runs_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
)

func (s *shop) export(day reconcile.Day, format, folder string) error {
	archive := bytes.NewReader(s.get("/v1/exports/" + day.String() + "?format=" + format))
	_, err := nightly.WriteFolder(folder, func(add nightly.AddFile) error { return nightly.Unzip(archive, add) })
	return err
}

// repeatFromExport gives the file command all that a day's export holds.
func (s *shop) repeatFromExport(day reconcile.Day) *reconcile.Result {
	s.T.Helper()
	folder := s.T.TempDir()
	must(s.T, s.export(day, "csv", folder))
	in := func(pattern string) []string { return st.Must(filepath.Glob(filepath.Join(folder, pattern)))(s.T) }
	return st.Must(files.Run(s.T.Context(), files.Job{
		Engine: reconcile.Options{Day: day, Zone: beijing}, Orders: in("orders*"), TopUps: in("top-ups*"), Items: in("items*"), Refunds: in("refunds*"),
		Numbers: in("numbers*"), Stock: in("stock*"), Statements: in("statements"), Decisions: in("decisions.csv"), CarryIn: strings.Join(in("carry-in.jsonl"), ""),
	}))(s.T)
}

func TestTheFileCommandRepeatsARunFromItsExport(t *testing.T) {
	s := newShop(t, smallPartitions)
	for day := first; day <= first+1; day++ {
		id := func(name string) string { return fmt.Sprint(name, int(day-first)) }
		s.jump(day, "11:00")
		for _, name := range []string{"PLAIN", "DROPPED", "ALTERED", "REFUNDED"} {
			s.Sell(id(name), "wechat")
		}
		s.Sell(id("OTHER"), "alipay")
		must(t, s.Refund(id("REFUNDED"), id("REFUND"), 500))
		s.settle()
		s.capture(id("STRAY"), "alipay")
		s.loseCallback(id("UNHEARD"), "alipay") // it is repaired, so the books change after they were read
		s.spoil("wechat", day, sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
			lines[2].Amount += 10
			return slices.Delete(lines, 1, 2)
		}})
		s.jump(day, "23:58")
		s.capture(id("MIDNIGHT"), "wechat")
		s.night(day)
	}

	for day, format := range map[reconcile.Day]string{first: "csv", first + 1: "parquet"} {
		folder := t.TempDir()
		must(t, s.export(day, format, folder))
		in := func(name string) string { return filepath.Join(folder, name) }
		job := files.Job{
			Engine: reconcile.Options{Day: day, Zone: beijing, FeeRates: map[string]reconcile.Rate{"wechat": 6000, "alipay": 6000}},
			Orders: []string{in("orders." + format)}, Items: []string{in("items." + format)}, Refunds: []string{in("refunds." + format)}, Stock: []string{in("stock." + format)},
			Statements: []string{in("statements")},
		}
		if day > first {
			job.CarryIn = in("carry-in.jsonl")
		}
		got, want := st.Must(files.Run(t.Context(), job))(t), s.run(day).Result
		st.Equal(t, "at least six findings", len(want.Findings) >= 6, true)
		st.Equal(t, "findings", named(got.Findings), named(want.Findings))
		st.Equal(t, "open", named(got.Open), named(want.Open))
		st.Equal(t, "bridges", fmt.Sprint(got.Bridges), fmt.Sprint(want.Bridges))
		st.Equal(t, "counts", got.Counts, want.Counts)
		st.Equal(t, "settlements", got.Settlements, want.Settlements)
		st.Equal(t, "the original", st.Must(os.ReadFile(in("statements/wechat/wechat-trade-"+day.String()+".csv")))(t), s.download(day))
		st.Equal(t, "another day into the same folder is refused", s.export(2*first+1-day, format, folder) != nil, true)
	}
}

func TestADayThatWasNotRunExportsItsBooksAsTheyStand(t *testing.T) {
	s := newShop(t)
	paid := s.Sell("ORDER1", "wechat")
	folder := t.TempDir()
	must(t, s.export(first, "csv", folder))
	orders := st.Must(os.ReadFile(filepath.Join(folder, "orders.csv")))(t)
	st.Equal(t, string(orders), bytes.Contains(orders, []byte("ORDER1,PAID,wechat,19.90,2026-03-14T10:00:00+08:00,CNY,"+paid.TransactionID)), true)
	st.Equal(t, "header, ADJUST, RESERVE and CONFIRM", bytes.Count(st.Must(os.ReadFile(filepath.Join(folder, "stock.csv")))(t), []byte("\n")), 4)
}

// cells gives every cell of a workbook.
func (s *shop) cells(period string) (all []string) {
	book := st.Must(excelize.OpenReader(bytes.NewReader(s.get("/v1/reports/" + period))))(s.T)
	for _, sheet := range book.GetSheetList() {
		for _, row := range st.Must(book.GetRows(sheet))(s.T) {
			for _, cell := range row {
				all = append(all, sheet+": "+cell)
			}
		}
	}
	return all
}

func TestWorkbooksShowTheirPeriodsTickets(t *testing.T) {
	s := newShop(t)
	s.Sell("ORDER0", "wechat")
	for day := first; day <= first+1; day++ {
		s.capture(fmt.Sprint("STRAY", int(day-first)), "wechat")
		s.night(day)
	}
	for period, want := range map[string][]bool{"2026-03-14": {true, false}, "2026-03": {true, true}} {
		cells := s.cells(period)
		st.Equal(t, period, []bool{slices.Contains(cells, "Tickets: STRAY0"), slices.Contains(cells, "Tickets: STRAY1")}, want)
	}
}

func TestAWalletIsReconciledLikeAnyChannel(t *testing.T) {
	s := newShop(t, func(c *config.Config) { c.Accounts["wallet"] = config.Account{Kind: config.KindWallet} })
	st.Must(api.Post[api.None](t.Context(), s.Shop, "/v1/wallets/buyer/top-ups", api.NewMovement{ID: "opening", Amount: 100_00, Currency: "CNY"}))(t)
	s.Place("ORDER1", "wallet")
	s.Place("ORDER2", "wallet")
	must(t, s.Refund("ORDER2", "REFUND1", 500))
	s.Place("FORGED")
	st.Must(s.Pool.Exec(t.Context(), `
		UPDATE orders SET status = 'PAID', paid_at = $1, channel = 'wallet', account = 'wallet', transaction_id = 'WFORGED' WHERE id = 'FORGED'`, s.Now()))(t)
	s.Pass(time.Minute)

	s.at(first+1, "02:00")
	s.expect(first, "waiting v1 [wallet] [PAYMENT_MISSING FORGED]")
	s.at(first+1, "10:05")
	counts := s.run(first).Result.Counts
	st.Equal(t, "matched", []int64{counts.MatchedPayments, counts.MatchedRefunds}, []int64{2, 1})
	st.Equal(t, "owed to customers", slices.ContainsFunc(s.cells(first.String()), func(cell string) bool {
		return strings.HasPrefix(cell, "Summary: ") && strings.Contains(cell, "65.2")
	}), true)
}
