package sandbox

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/formats/billwriter"
)

// billIssuedAfter is 09:00 on the next day.
const billIssuedAfter = 33 * time.Hour

// fee is 0.6%, rounded half up. A refund returns it at the same rate.
func fee(amount int64) int64 { return (amount*6 + 500) / 1000 }

// BillLine is a row of a trade bill. Amount and Fee are never negative.
type BillLine struct {
	At              time.Time
	OrderID         string
	TransactionID   string
	RefundID        string // empty on a payment
	ChannelRefundID string
	Description     string
	Amount          int64
	Fee             int64
	Failed          bool // a refund that WeChat Pay accepted and had given up on when it made the bill
}

// BillFault is what is wrong with a bill. It leaves the books and the other bills as they are.
type BillFault struct {
	// Edit drops, repeats, alters or adds a trade bill's lines, on every fetch. The footer agrees with the result.
	Edit func([]BillLine) []BillLine
	// Truncate cuts the file short. WeChat Pay's hash is that of the cut file, so only reading it shows the fault.
	Truncate bool
	// WrongHash changes a byte after the hash, or the zip's checksum, was taken.
	WrongHash bool
}

type billKey struct {
	kind channels.BillKind
	day  int64
}

// SetBillFault spoils a bill from now on. The zero BillFault issues the corrected bill.
func (s *Sandbox) SetBillFault(accountName string, bill channels.BillRequest, fault BillFault) error {
	a, err := s.account(accountName)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	a.billFaults[billKey{cmp.Or(bill.Kind, channels.BillTrade), wire.StartOfDay(bill.Day).Unix()}] = fault
	return nil
}

func (s *Sandbox) billIsLate(day time.Time, fault Fault) bool {
	return fault == FaultBillLate || !s.config.EarlyBills && s.config.Now().Before(day.Add(billIssuedAfter))
}

type issuedBill struct {
	promised, served []byte // they differ when the hash is to be wrong
	empty            bool
}

func (s *Sandbox) issueBill(a *account, kind channels.BillKind, day time.Time) issuedBill {
	s.mu.Lock()
	fault := a.billFaults[billKey{kind, day.Unix()}]
	lines, reversed := a.history(day.AddDate(0, 0, 1))
	s.mu.Unlock()

	var file bytes.Buffer
	var rows int
	if kind == channels.BillFunds {
		rows = writeFunds(&file, a, day, movementsOf(a, lines, reversed))
	} else {
		lines = slices.DeleteFunc(lines, func(line BillLine) bool { return line.At.Before(day) })
		if fault.Edit != nil {
			lines = fault.Edit(lines)
		}
		rows = len(lines)
		writeTrades(&file, a, day, lines)
	}
	if fault.Truncate {
		file.Truncate(file.Len() * 2 / 3)
	}
	bill := issuedBill{promised: file.Bytes(), served: file.Bytes(), empty: rows == 0}
	if fault.WrongHash {
		bill.served = bytes.Clone(bill.promised)
		bill.served[min(200, len(bill.served)-1)] ^= 1 // in a zip, this is within the first entry's data
	}
	return bill
}

// history gives every line before the end, oldest first. WeChat Pay bills a refund on accepting it and never
// corrects a bill, so a refund that failed after its bill was made is also given as reversed.
func (a *account) history(end time.Time) (lines, reversed []BillLine) {
	for _, p := range a.payments {
		lines = append(lines, BillLine{
			At: p.PaidAt, OrderID: p.OrderID, TransactionID: p.TransactionID, Description: p.order.description,
			Amount: p.Amount, Fee: fee(p.Amount),
		})
	}
	for _, r := range a.refunds {
		line := BillLine{
			At: r.AcceptedAt, OrderID: r.OrderID, TransactionID: r.TransactionID, RefundID: r.RefundID, ChannelRefundID: r.ChannelRefundID,
			Description: r.payment.order.description, Amount: r.Amount, Fee: fee(r.Amount),
		}
		switch {
		case a.Kind == Alipay && r.State != channels.RefundSucceeded:
			continue
		case a.Kind == Alipay:
			line.At = r.FinishedAt
		case r.State != channels.RefundRefused:
		case r.FinishedAt.Before(wire.StartOfDay(r.AcceptedAt.In(beijing.Zone)).Add(billIssuedAfter)):
			line.Failed = true
		case r.FinishedAt.Before(end):
			reversal := line
			reversal.At = r.FinishedAt
			reversed = append(reversed, reversal)
		}
		lines = append(lines, line)
	}
	lines = slices.DeleteFunc(lines, func(line BillLine) bool { return !line.At.Before(end) })
	slices.SortStableFunc(lines, func(x, y BillLine) int { return x.At.Compare(y.At) })
	return lines, reversed
}

func (a *account) billedTo() billwriter.Merchant {
	return billwriter.Merchant{ID: a.MerchantID, AppID: a.AppID}
}

func writeTrades(file *bytes.Buffer, a *account, day time.Time, lines []BillLine) {
	var bill billwriter.Writer[billwriter.Trade]
	if a.Kind == WeChat {
		bill = billwriter.WeChatTrades(file, a.billedTo())
	} else {
		bill = billwriter.AlipayTrades(file, a.billedTo(), billwriter.Period{First: day, Last: day})
	}
	for _, line := range lines {
		kind := billwriter.Payment
		if line.Failed {
			kind = billwriter.FailedRefund
		} else if line.RefundID != "" {
			kind = billwriter.Refund
		}
		bill.Write(billwriter.Trade{
			Kind: kind, At: line.At, OrderID: line.OrderID, TransactionID: line.TransactionID, RefundID: line.RefundID,
			ChannelRefundID: line.ChannelRefundID, Description: cmp.Or(line.Description, line.OrderID), Amount: line.Amount, Fee: line.Fee,
		})
	}
	_ = bill.Close() // a buffer takes everything
}

// movementsOf gives the changes of the balance, oldest first.
func movementsOf(a *account, lines, reversed []BillLine) []billwriter.Movement {
	var movements []billwriter.Movement
	add := func(line BillLine, kind billwriter.MovementKind, amount, feeIncluded int64) {
		if amount != 0 {
			movements = append(movements, billwriter.Movement{
				Kind: kind, At: line.At, OrderID: line.OrderID, TransactionID: line.TransactionID,
				RefundID: line.RefundID, ChannelRefundID: line.ChannelRefundID, Amount: amount, FeeIncluded: feeIncluded,
			})
		}
	}
	for _, line := range lines {
		switch {
		case line.Failed:
		case line.RefundID == "":
			add(line, billwriter.PaymentIn, line.Amount, 0)
			add(line, billwriter.FeeOut, -line.Fee, 0)
		case a.Kind == WeChat:
			add(line, billwriter.RefundOut, line.Fee-line.Amount, line.Fee)
		default:
			add(line, billwriter.RefundOut, -line.Amount, 0)
			add(line, billwriter.FeeReturned, line.Fee, 0)
		}
	}
	for _, line := range reversed {
		add(line, billwriter.Transfer, line.Amount-line.Fee, 0)
	}
	slices.SortStableFunc(movements, func(x, y billwriter.Movement) int { return x.At.Compare(y.At) })
	return movements
}

// writeFunds opens with what the earlier movements left, and gives the number of rows.
func writeFunds(file *bytes.Buffer, a *account, day time.Time, movements []billwriter.Movement) int {
	var opening int64
	for ; len(movements) > 0 && movements[0].At.Before(day); movements = movements[1:] {
		opening += movements[0].Amount
	}
	var bill billwriter.Writer[billwriter.Movement]
	if a.Kind == WeChat {
		bill = billwriter.WeChatFunds(file, opening)
	} else {
		bill = billwriter.AlipayFunds(file, a.billedTo(), billwriter.Period{First: day, Last: day}, opening)
	}
	for i, movement := range movements {
		movement.ID = fmt.Sprintf("%s%011d", day.Format("20060102"), i+1)
		bill.Write(movement)
	}
	_ = bill.Close() // a buffer takes everything
	return len(movements)
}

type download struct {
	account   *account
	content   []byte
	expiresAt time.Time
}

// offerDownload gives the token of a short-lived link, and forgets those that have lapsed.
func (s *Sandbox) offerDownload(a *account, content []byte, life time.Duration) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, token := s.config.Now(), rand.Text()
	maps.DeleteFunc(s.downloads, func(_ string, offered download) bool { return now.After(offered.expiresAt) })
	s.downloads[token] = download{a, content, now.Add(life)}
	return token
}

// findDownload gives the zero download for a link that is unknown or has lapsed.
func (s *Sandbox) findDownload(token string) download {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offered := s.downloads[token]; !s.config.Now().After(offered.expiresAt) {
		return offered
	}
	return download{}
}
