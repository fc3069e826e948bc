//go:build linux

package runs_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/formats/billwriter"
	"github.com/reconctl/reconctl/internal/service/wiring"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/runs"
)

var (
	benchOrders    = flag.Int("orders", 1_000_000, "the orders of the benchmark's day")
	benchScattered = flag.Bool("scattered", false, "give the orders random ids, in place of rising ones")
	benchFlood     = flag.Bool("flood", false, "charge a wrong fee on every payment, so that each is a finding")
	benchFunds     = flag.Bool("funds", false, "also give the benchmark a fund-flow bill, of two rows a payment")
)

const callbacksPerSecond = 50

// Of every 20 orders, 18 are paid, one is cancelled and one is refunded. One in five has a second item.
const loadDay = `
	SET session_replication_role = replica; -- the rows go in as they ended, past the triggers
	CREATE TEMPORARY VIEW made AS
	SELECT n, 'SO' || CASE WHEN %[2]t THEN left(md5(n::text), 16) ELSE (2026031400000000 + n)::text END AS id,
	       '42000000002026031' || (40000000000 + n) AS transaction_id, (100 + n::bigint * 7919 %% 50000) AS amount,
	       timestamptz '2026-03-14 00:00+08' + n * interval '23 hours' / %[1]d AS at,
	       CASE n %% 20 WHEN 0 THEN 'CANCELLED' WHEN 1 THEN 'REFUNDED' ELSE 'PAID' END AS status,
	       (ARRAY['SKU' || n %% 2000, 'SKU' || (n + 1) %% 2000])[:1 + (n %% 5 = 2)::int] AS skus
	FROM generate_series(1, %[1]d) n;
	INSERT INTO orders (id, user_id, status, amount, currency, skus, quantities, sales, created_at, expires_at, paid_at, channel, account, transaction_id)
	SELECT id, 'user' || n, status, amount, 'CNY', skus, array_fill(1, ARRAY[cardinality(skus)]), array_fill(''::text, ARRAY[cardinality(skus)]), at, at,
	       paid.* FROM made LEFT JOIN LATERAL (SELECT at, 'wechat', 'wechat', transaction_id WHERE status <> 'CANCELLED') paid (paid_at, a, b, c) ON true;
	INSERT INTO order_history SELECT id, version, at, '', CASE version WHEN 1 THEN 'INIT' ELSE status END, '', '' FROM made, generate_series(1, 2) version ORDER BY n;
	INSERT INTO stock_flow (order_id, sku, kind, quantity, at)
	SELECT id, sku, kind, 1, at FROM made, unnest(skus) sku, unnest(ARRAY['RESERVE', CASE status WHEN 'CANCELLED' THEN 'RELEASE' ELSE 'CONFIRM' END]) kind;
	INSERT INTO refunds (id, order_id, transaction_id, channel, account, amount, currency, status, created_at, finished_at)
	SELECT 'R' || id, id, transaction_id, 'wechat', 'wechat', amount, 'CNY', 'SUCCEEDED', at, at FROM made WHERE status = 'REFUNDED';
	RESET session_replication_role`

// billsOnDisk stands for a channel whose bills download at once.
type billsOnDisk struct {
	channels.Gateway
	folder string
}

func (g billsOnDisk) FetchBill(_ context.Context, request channels.BillRequest, w io.Writer) error {
	if request.Kind == channels.BillFunds && !*benchFunds {
		return channels.ErrBillNotReady
	}
	file, err := os.Open(filepath.Join(g.folder, string(request.Kind)))
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	_, err = io.Copy(w, file)
	return err
}

// writeBills leaves out one payment in a thousand, and gives their number.
func writeBills(s *shop, folder string) (dropped int) {
	create := func(kind channels.BillKind) *bufio.Writer {
		file := st.Must(os.Create(filepath.Join(folder, string(kind))))(s.T)
		s.T.Cleanup(func() { _ = file.Close() })
		return bufio.NewWriter(file)
	}
	tradeFile, fundsFile := create(channels.BillTrade), create(channels.BillFunds)
	trades, funds := billwriter.WeChatTrades(tradeFile, billwriter.Merchant{ID: "1900000001", AppID: "wx0000000000000001"}), billwriter.WeChatFunds(fundsFile, 0)
	var line billwriter.Trade
	var refunded bool
	var n int
	move := func(kind billwriter.MovementKind, amount, feeIncluded int64) {
		funds.Write(billwriter.Movement{
			Kind: kind, At: line.At, ID: fmt.Sprint(n, "0", int(kind)), OrderID: line.OrderID, TransactionID: line.TransactionID,
			RefundID: line.RefundID, ChannelRefundID: line.ChannelRefundID, Amount: amount, FeeIncluded: feeIncluded,
		})
	}
	rows, _ := s.Pool.Query(s.T.Context(), `SELECT id, transaction_id, amount, paid_at, status = 'REFUNDED' FROM orders WHERE paid_at IS NOT NULL ORDER BY paid_at`)
	st.Must(pgx.ForEachRow(rows, []any{&line.OrderID, &line.TransactionID, &line.Amount, &line.At, &refunded}, func() error {
		if n++; n%1000 == 0 && !refunded {
			dropped++
			return nil
		}
		line.Kind, line.RefundID, line.ChannelRefundID, line.Description, line.Fee = billwriter.Payment, "", "", "A cup", (line.Amount*6+500)/1000
		if *benchFlood {
			line.Fee += 5
		}
		trades.Write(line)
		move(billwriter.PaymentIn, line.Amount, 0)
		move(billwriter.FeeOut, -line.Fee, 0)
		if refunded {
			line.Kind, line.RefundID, line.ChannelRefundID = billwriter.Refund, "R"+line.OrderID, "5"+line.TransactionID
			trades.Write(line)
			move(billwriter.RefundOut, line.Fee-line.Amount, line.Fee)
		}
		return nil
	}))(s.T)
	must(s.T, errors.Join(trades.Close(), funds.Close(), tradeFile.Flush(), fundsFile.Flush()))
	return dropped
}

// databaseCPU gives the seconds that PostgreSQL's processes have used, those that have ended included.
func databaseCPU(s *shop) (seconds float64) {
	var pidFile string
	must(s.T, s.Pool.QueryRow(s.T.Context(), `SELECT pg_read_file('postmaster.pid')`).Scan(&pidFile))
	postmaster := strings.Fields(pidFile)[0]
	for _, path := range st.Must(filepath.Glob("/proc/[0-9]*/stat"))(s.T) {
		stat, _ := os.ReadFile(path) // the process may have ended
		if fields := strings.Fields(string(stat)); len(fields) > 17 && (fields[0] == postmaster || fields[3] == postmaster) {
			for _, ticks := range fields[13:17] {
				seconds += st.Must(strconv.ParseFloat(ticks, 64))(s.T) / 100
			}
		}
	}
	return seconds
}

// BenchmarkRun times one day from the download of its bill to its tickets, on a durable PostgreSQL, while payments arrive.
// Run it with -benchtime 1x.
func BenchmarkRun(b *testing.B) {
	ctx, stop := context.WithCancel(b.Context())
	s := &shop{World: st.On(b, pgtest.Server(b).URL())}
	s.jump(first+1, "01:00")
	s.Restock(st.SKU, 1e6)
	s.Work() // the audit of the night, which the rows below would fail
	st.Must(s.Pool.Exec(ctx, fmt.Sprintf(loadDay, *benchOrders, *benchScattered)))(b)
	for _, tidy := range []string{"VACUUM ANALYZE", "CHECKPOINT"} { // as a day's background work would have
		st.Must(s.Pool.Exec(ctx, tidy))(b)
	}
	folder := b.TempDir()
	dropped := writeBills(s, folder)
	var notices []sandbox.Notice
	for i := range 30 * callbacksPerSecond {
		id := fmt.Sprint("LIVE0", i)
		s.Place(id)
		st.Must(s.Sandbox.Force(sandbox.Capture{Account: "wechat", OrderID: id, Amount: st.Price}))(b)
		notices = append(notices, s.Sandbox.TakeNotices()...)
	}
	options := wiring.Options{Settings: s.Settings, Pool: s.Pool, Gateways: st.Must(s.Sandbox.Gateways())(b), Now: s.Now, Logger: slog.New(slog.DiscardHandler)}
	options.Gateways["wechat"] = billsOnDisk{options.Gateways["wechat"], folder}
	s.Service = st.Must(wiring.New(options))(b)
	stopped := make(chan error)
	go func() { stopped <- s.Jobs.Run(ctx) }()

	var waits []time.Duration
	var before, after syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	databaseBefore := databaseCPU(s)
	b.ResetTimer()
	must(b, s.Runs.Start(ctx, first))
	for range time.Tick(time.Second / callbacksPerSecond) {
		sent := time.Now()
		must(b, s.Notify(notices[len(waits)%len(notices)]))
		if waits = append(waits, time.Since(sent)); len(waits)%5 == 0 {
			status := st.Must(s.Runs.Status(ctx, first))(b)
			if st.Equal(b, "problem", status.Problem, ""); status.State != runs.Running {
				break
			}
		}
	}
	b.StopTimer()
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	b.ReportMetric(databaseCPU(s)-databaseBefore, "database-cpu-s")
	stop()
	must(b, <-stopped)

	findings, wrongFees := st.Must(s.Runs.Status(b.Context(), first))(b).Runs[0].Findings, s.count("tickets WHERE kind = 'FEE_MISMATCH'")
	st.Equal(b, "orders", st.Must(s.Runs.Briefs(b.Context(), first, first))(b)[0].Counts.Orders, int64(*benchOrders))
	st.Equal(b, "findings and tickets", []int{findings - wrongFees, s.count("tickets WHERE kind = 'PAYMENT_MISSING'")}, []int{dropped, dropped})
	st.Equal(b, "a flood", wrongFees > *benchOrders/2, *benchFlood)
	b.ReportMetric(float64(findings), "findings")
	var stored float64
	must(b, s.Pool.QueryRow(b.Context(), `SELECT (SELECT sum(length(content)) FROM bills) + (SELECT sum(length(content)) FROM run_batches)`).Scan(&stored))
	slices.Sort(waits)
	b.ReportMetric(float64(after.Maxrss)/1024, "peak-MiB")
	b.ReportMetric(float64(after.Utime.Nano()+after.Stime.Nano()-before.Utime.Nano()-before.Stime.Nano())/1e9, "own-cpu-s")
	b.ReportMetric(stored/(1<<20), "stored-MiB")
	b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "callback-p99-ms")
	b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "callback-max-ms")
}
