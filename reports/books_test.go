package reports

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet/pqarrow"

	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

func sampleOrders() arrow.Record {
	var batch reconcile.OrderBatch
	batch.Append(&reconcile.Order{OrderID: "0012", TransactionID: "42", Account: "wx", Currency: "CNY", Amount: 1990, PaidAt: noon.Unix(), Status: reconcile.OrderPaid})
	batch.Append(&reconcile.Order{OrderID: "=1+1", Currency: "JPY", Amount: 500, Status: reconcile.OrderInit})
	return batch.Record("")
}

func writeBook(w io.Writer, format Format, schema *arrow.Schema, records ...arrow.Record) error {
	book, err := NewBookWriter(w, schema, BookOptions{Format: format, Zone: noon.Location(), Channels: map[string]string{"wx": "wechat"}})
	if err != nil {
		return err
	}
	for _, record := range records {
		err = errors.Join(err, book.Write(record))
	}
	return errors.Join(err, book.Close())
}

type sampleBook struct {
	kind   books.Kind
	schema *arrow.Schema
	record arrow.Record
	csv    string
}

func sampleBooks() []sampleBook {
	var orders reconcile.OrderBatch
	orders.Append(&reconcile.Order{OrderID: "0012", TransactionID: "42", Account: "wx", Currency: "CNY", Amount: 1990, PaidAt: noon.Unix(), Status: reconcile.OrderPaid})
	orders.Append(&reconcile.Order{OrderID: "0013", Currency: "JPY", Amount: 500, Status: reconcile.OrderInit})
	orders.Append(&reconcile.Order{OrderID: "0014", Account: "wallet", Currency: "KWD", Amount: 1234, PaidAt: noon.Unix(), Status: reconcile.OrderRefunded})
	var items reconcile.ItemBatch
	items.Append(&reconcile.Item{OrderID: "0012", SKU: "TEA, green", Quantity: 2})
	var refunds reconcile.RefundBatch
	refunds.Append(&reconcile.Refund{OrderID: "0012", RefundID: "R1", Account: "alipay", Currency: "CNY", Amount: 5, Status: reconcile.RefundPending})
	var flows reconcile.FlowBatch
	flows.Append(&reconcile.Flow{SKU: "TEA", FlowID: "7", Quantity: -3, Kind: reconcile.FlowAdjust})
	return []sampleBook{
		{books.Orders, reconcile.OrderSchema, orders.Record(""), "order_id,status,channel,amount,paid_at,currency,transaction_id,account,prepaid\n" +
			"0012,PAID,wechat,19.90,2026-03-14T12:00:00+08:00,CNY,42,wx,0.00\n0013,INIT,,500,,JPY,,,0\n" +
			"0014,REFUNDED,wallet,1.234,2026-03-14T12:00:00+08:00,KWD,,wallet,0.000\n"},
		{books.Items, reconcile.ItemSchema, items.Record(""), "order_id,sku,quantity\n0012,\"TEA, green\",2\n"},
		{books.Refunds, reconcile.RefundSchema, refunds.Record(""), "refund_id,order_id,channel,amount,status,refunded_at,currency,transaction_id,account\n" +
			"R1,0012,alipay,0.05,PENDING,,CNY,,alipay\n"},
		{books.Stock, reconcile.FlowSchema, flows.Record(""), "order_id,sku,kind,quantity,flow_id\n,TEA,ADJUST,-3,7\n"},
	}
}

func TestTheFileCommandReadsEachBookBackUnchanged(t *testing.T) {
	for _, format := range []Format{CSV, Parquet} {
		for _, sample := range sampleBooks() {
			name := string(sample.kind) + "." + string(format)
			t.Run(name, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), name)
				must(t, atomicfile.Write(path, func(w io.Writer) error { return writeBook(w, format, sample.schema, sample.record) }))
				file, err := books.Open(sample.kind, path, nil, table.Options{})
				must(t, err)
				var again strings.Builder
				_, err = file.Read(t.Context(), func(record arrow.Record) error { return writeBook(&again, CSV, sample.schema, record) })
				must(t, errors.Join(err, file.Close()))
				equal(t, again.String(), sample.csv)
			})
		}
	}
}

func TestTextInABookIsNoFormula(t *testing.T) {
	var out strings.Builder
	must(t, writeBook(&out, CSV, reconcile.OrderSchema, sampleOrders()))
	equal(t, strings.Contains(out.String(), "\n'=1+1,INIT"), true)
}

func readParquet(t *testing.T, records ...arrow.Record) arrow.Table {
	t.Helper()
	var out bytes.Buffer
	must(t, writeBook(&out, Parquet, reconcile.OrderSchema, records...))
	read, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(out.Bytes()), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	must(t, err)
	t.Cleanup(read.Release)
	return read
}

func TestParquetHasDecimalsAndInstants(t *testing.T) {
	book := readParquet(t, sampleOrders(), sampleOrders())
	equal(t, book.NumRows(), 4)
	column := func(name string) arrow.Array {
		return book.Column(book.Schema().FieldIndices(name)[0]).Data().Chunk(0)
	}
	equal(t, column("order_id").ValueStr(1), "=1+1")
	equal(t, column("amount").DataType().String(), "decimal(23, 4)")
	equal(t, column("amount").(*array.Decimal128).Value(0).LowBits(), 19_9000)
	equal(t, column("amount").(*array.Decimal128).Value(1).LowBits(), 500_0000)
	equal(t, column("paid_at").DataType().String(), "timestamp[us, tz=UTC]")
	equal(t, int64(column("paid_at").(*array.Timestamp).Value(0)), noon.UnixMicro())
	equal(t, column("paid_at").IsNull(1), true)
}

func TestAnEmptyParquetBookKeepsItsColumns(t *testing.T) {
	book := readParquet(t, new(reconcile.OrderBatch).Record(""))
	equal(t, book.NumRows(), 0)
	equal(t, book.NumCols(), 9)
}

func TestBookWriterRefusals(t *testing.T) {
	var refunds reconcile.RefundBatch
	refunds.Append(&reconcile.Refund{OrderID: "0012", RefundID: "R1", Amount: 5})
	for want, err := range map[string]error{
		"choose csv or parquet":  writeBook(io.Discard, "xml", reconcile.OrderSchema),
		"none of the four books": writeBook(io.Discard, CSV, reconcile.LineSchema),
		"another book":           writeBook(io.Discard, CSV, reconcile.ItemSchema, sampleOrders()),
		"no currency":            writeBook(io.Discard, CSV, reconcile.RefundSchema, refunds.Record("")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// smallDisk fails once it has taken so many bytes.
type smallDisk int

func (d *smallDisk) Write(p []byte) (int, error) {
	if *d -= smallDisk(len(p)); *d < 0 {
		return 0, errors.New("disk full")
	}
	return len(p), nil
}

func TestAFullDiskIsAnError(t *testing.T) {
	for _, format := range []Format{CSV, Parquet} {
		var whole bytes.Buffer
		must(t, writeBook(&whole, format, reconcile.OrderSchema, sampleOrders()))
		for room := 0; room < whole.Len(); room += 1 + room/4 {
			if err := writeBook(new(smallDisk(room)), format, reconcile.OrderSchema, sampleOrders()); err == nil {
				t.Errorf("%s: no error with room for %d of %d bytes", format, room, whole.Len())
			}
		}
	}
}
