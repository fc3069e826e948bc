//go:build linux

package runs_test

import (
	"bufio"
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/formats/billwriter"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	// Of every 20 orders, one is cancelled.
	loadShop = `
		CREATE TABLE orders (order_id varchar(32) PRIMARY KEY, status varchar(16), channel varchar(16), amount decimal(12, 2),
		                     transaction_id varchar(32), created_at datetime, paid_at datetime)
		SELECT concat('SO', 2026031400000000 + seq) AS order_id, if(seq %% 20, 'PAID', 'CANCELLED') AS status, 'wechat' AS channel,
		       (100 + seq * 7919 %% 50000) / 100 AS amount, if(seq %% 20, concat('42000000002026031', 40000000000 + seq), NULL) AS transaction_id,
		       '2026-03-14' + INTERVAL seq * 82800 DIV %[1]d SECOND AS created_at,
		       if(seq %% 20, '2026-03-14' + INTERVAL seq * 82800 DIV %[1]d SECOND, NULL) AS paid_at
		FROM seq_1_to_%[1]d`
	shopQuery = "SELECT * FROM orders WHERE created_at >= :from AND created_at < :to"
)

// writeShopBill leaves out one payment in a thousand, and gives their number.
func writeShopBill(db shopDatabase, w io.Writer) (dropped int) {
	out := bufio.NewWriter(w)
	bill := billwriter.WeChatTrades(out, billwriter.Merchant{ID: "1900000001", AppID: "wx0000000000000001"})
	rows := st.Must(db.QueryContext(db.t.Context(), `
		SELECT order_id, transaction_id, cast(amount * 100 AS SIGNED), timestampdiff(SECOND, '2026-03-14', paid_at) FROM orders WHERE paid_at IS NOT NULL`))(db.t)
	for n := 1; rows.Next(); n++ {
		var line billwriter.Trade
		var second int64
		must(db.t, rows.Scan(&line.OrderID, &line.TransactionID, &line.Amount, &second))
		if line.At, line.Fee = first.Start(beijing).Add(time.Duration(second)*time.Second), (line.Amount*6+500)/1000; n%1000 == 0 {
			dropped++
		} else {
			bill.Write(line)
		}
	}
	must(db.t, rows.Err())
	must(db.t, bill.Close())
	must(db.t, out.Flush())
	return dropped
}

// timeBareDump reads the day's rows with the same driver, and does nothing with them.
func timeBareDump(db shopDatabase) time.Duration {
	started := time.Now()
	rows := st.Must(db.QueryContext(db.t.Context(), strings.NewReplacer(":from", "'2026-03-14'", ":to", "'2026-03-15'").Replace(shopQuery)))(db.t)
	cells := make([]any, len(st.Must(rows.Columns())(db.t)))
	for i := range cells {
		cells[i] = new(sql.RawBytes)
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			db.t.Fatal(err)
		}
	}
	must(db.t, rows.Err())
	return time.Since(started)
}

// peakMiB gives the process's highest resident size.
func peakMiB(b *testing.B) float64 {
	_, rest, _ := bytes.Cut(st.Must(os.ReadFile("/proc/self/status"))(b), []byte("VmHWM:"))
	return st.Must(strconv.ParseFloat(string(bytes.Fields(rest)[0]), 64))(b) / 1024
}

// BenchmarkNightFromMariaDB times one day from the query to its tickets, once its bill has been imported. Run it with -benchtime 1x.
func BenchmarkNightFromMariaDB(b *testing.B) {
	db := shopDatabases["MariaDB"](b)
	db.exec(fmt.Sprintf(loadShop, *benchOrders))
	s := &shop{World: st.On(b, pgtest.Server(b).URL(), onlyWeChat, db.source(func(books *config.Books) { books.Orders = shopQuery }))}
	s.Server = s.AddServerWith(nil)
	s.jump(first+1, "10:00")
	bill := st.Must(os.Create(filepath.Join(b.TempDir(), "wechat.csv")))(b)
	defer bill.Close() //nolint:errcheck // it has been read back
	dropped := writeShopBill(db, bill)
	st.Must(bill.Seek(0, io.SeekStart))(b)
	st.Must(s.Runs.Import(b.Context(), runs.Import{Name: "wechat.csv", Content: bill}))(b)
	dump := timeBareDump(db)
	debug.FreeOSMemory()

	b.ResetTimer()
	must(b, s.Runs.Start(b.Context(), first))
	s.doTasks(func(runs.Task) {})
	b.StopTimer()

	status := st.Must(s.Runs.Status(b.Context(), first))(b)
	st.Equal(b, fmt.Sprint(status.Problem, status.Unfetched), status.State, runs.Finished)
	result := st.Must(s.Runs.Result(b.Context(), first, first))(b)
	st.Equal(b, "orders, findings and tickets", []int{int(result.Counts.Orders), len(result.Findings), s.count("tickets")}, []int{*benchOrders, dropped, dropped})
	b.ReportMetric(peakMiB(b), "peak-MiB")
	b.ReportMetric(dump.Seconds(), "bare-dump-s")
}
