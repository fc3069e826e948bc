package billwriter_test

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/billwriter"
)

var (
	at       = time.Date(2026, 3, 13, 17, 0, 0, 0, time.UTC) // already the 14th in Beijing
	day      = billwriter.Period{First: at.In(beijing.Zone), Last: at.In(beijing.Zone)}
	merchant = billwriter.Merchant{ID: "2088000000000000", AppID: "wx1"}

	trades = []billwriter.Trade{
		{Kind: billwriter.Payment, At: at, OrderID: "A1", TransactionID: "41", Description: "茶, \"green\"\n`", Amount: 1000, Discount: 100, Fee: 5},
		{Kind: billwriter.Refund, At: at, OrderID: "A1", TransactionID: "41", RefundID: "R1", ChannelRefundID: "51", Amount: 300, Fee: 2},
	}
	movements = []billwriter.Movement{
		{Kind: billwriter.PaymentIn, At: at, ID: "1", OrderID: "A1", TransactionID: "41", Amount: 1000},
		{Kind: billwriter.FeeOut, At: at, ID: "2", OrderID: "A1", TransactionID: "41", Amount: -3},
		{Kind: billwriter.Withdrawal, At: at, ID: "3", Amount: -297},
	}
)

func writeAll[Row any](bill billwriter.Writer[Row], rows []Row) error {
	for _, row := range rows {
		bill.Write(row)
	}
	return bill.Close()
}

var bills = map[string]func(io.Writer) error{
	"wechat-trade": func(w io.Writer) error { return writeAll(billwriter.WeChatTrades(w, merchant), trades) },
	"alipay-trade": func(w io.Writer) error { return writeAll(billwriter.AlipayTrades(w, merchant, day), trades) },
	"wechat-funds": func(w io.Writer) error { return writeAll(billwriter.WeChatFunds(w, 5), movements) },
	"alipay-funds": func(w io.Writer) error { return writeAll(billwriter.AlipayFunds(w, merchant, day, 5), movements) },
}

func TestEachBillReadsBackBalanced(t *testing.T) {
	for format, write := range bills {
		t.Run(format, func(t *testing.T) {
			var out bytes.Buffer
			if err := write(&out); err != nil {
				t.Fatal(err)
			}
			file, err := statements.FromBytes(format, out.Bytes(), statements.Options{})
			if err != nil {
				t.Fatal(err)
			}
			got, err := file.Read(t.Context(), nil)
			if err != nil {
				t.Fatal(err)
			}
			total := got.Totals[0]
			if got.Format != format || got.Balanced == nil || !*got.Balanced || got.From.String() != "2026-03-14" ||
				total.In.Amount != 1000 || total.Out.Amount != 300 {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestCloseReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	full := errors.New("disk full")
	reader.CloseWithError(full)
	for format, write := range bills {
		if err := write(writer); !errors.Is(err, full) {
			t.Errorf("%s: got %v", format, err)
		}
	}
}
