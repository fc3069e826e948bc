package reconcile

import "github.com/apache/arrow/go/v15/arrow"

// The schemas of the records that an [Engine] takes. Each column is the like-named field of the row's type.
// No value is null: empty text and a zero time stand for none. The source file is in the metadata, under [SourceKey].
var (
	OrderSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("transaction_id"), textField("account"), textField("currency"), numberField("amount"),
		timeField("paid_at"), codeField("status"), numberField("row"),
	}, nil)
	ItemSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("sku"), numberField("quantity"), numberField("row"),
	}, nil)
	RefundSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("refund_id"), textField("transaction_id"), textField("account"), textField("currency"),
		numberField("amount"), timeField("refunded_at"), codeField("status"), numberField("row"),
	}, nil)
	FlowSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("sku"), textField("flow_id"), numberField("quantity"), timeField("at"),
		codeField("kind"), numberField("row"),
	}, nil)
	LineSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("transaction_id"), textField("refund_id"), textField("currency"), numberField("amount"),
		numberField("fee"), numberField("fee_base"), timeField("time"), codeField("kind"), numberField("row"),
	}, nil)
	MovementSchema = arrow.NewSchema([]arrow.Field{
		textField("order_id"), textField("transaction_id"), textField("reference"), textField("text"), textField("counterparty"),
		textField("bank_account"), textField("currency"), numberField("amount"), numberField("balance"), codeField("has_balance"),
		timeField("time"), codeField("kind"), numberField("row"),
	}, nil)
)

// Batch is what the builders, such as [OrderBatch], have in common. A builder's zero value is ready, it serves one
// goroutine, and once it has grown it allocates nothing for a row. A few thousand rows make a good record.
type Batch[Row any] interface {
	// Append copies the row, text included, so its strings may be views of a buffer that is then reused.
	Append(row *Row)
	// Len counts the rows appended since the last Reset.
	Len() int
	// Record gives the rows, as from the named file. It shares the builder's memory until the next Append or Reset.
	Record(source string) arrow.Record
	// Reset empties the builder and keeps its memory.
	Reset()
}

// OrderBatch builds records of orders. See [Batch].
type OrderBatch struct {
	orderID, transactionID, account, currency textColumn
	amount, paidAt, row                       numberColumn
	status                                    codeColumn
}

// Append copies one row.
func (b *OrderBatch) Append(row *Order) {
	b.orderID.add(row.OrderID)
	b.transactionID.add(row.TransactionID)
	b.account.add(row.Account)
	b.currency.add(row.Currency)
	b.amount.add(row.Amount)
	b.paidAt.add(row.PaidAt)
	b.status.add(uint8(row.Status))
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *OrderBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *OrderBatch) Record(source string) arrow.Record {
	return wrap(OrderSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *OrderBatch) Reset() { resetAll(b.columns()) }

func (b *OrderBatch) columns() []column {
	return []column{&b.orderID, &b.transactionID, &b.account, &b.currency, &b.amount, &b.paidAt, &b.status, &b.row}
}

// ItemBatch builds records of items. See [Batch].
type ItemBatch struct {
	orderID, sku  textColumn
	quantity, row numberColumn
}

// Append copies one row.
func (b *ItemBatch) Append(row *Item) {
	b.orderID.add(row.OrderID)
	b.sku.add(row.SKU)
	b.quantity.add(row.Quantity)
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *ItemBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *ItemBatch) Record(source string) arrow.Record {
	return wrap(ItemSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *ItemBatch) Reset() { resetAll(b.columns()) }

func (b *ItemBatch) columns() []column {
	return []column{&b.orderID, &b.sku, &b.quantity, &b.row}
}

// RefundBatch builds records of refunds. See [Batch].
type RefundBatch struct {
	orderID, refundID, transactionID, account, currency textColumn
	amount, refundedAt, row                             numberColumn
	status                                              codeColumn
}

// Append copies one row.
func (b *RefundBatch) Append(row *Refund) {
	b.orderID.add(row.OrderID)
	b.refundID.add(row.RefundID)
	b.transactionID.add(row.TransactionID)
	b.account.add(row.Account)
	b.currency.add(row.Currency)
	b.amount.add(row.Amount)
	b.refundedAt.add(row.RefundedAt)
	b.status.add(uint8(row.Status))
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *RefundBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *RefundBatch) Record(source string) arrow.Record {
	return wrap(RefundSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *RefundBatch) Reset() { resetAll(b.columns()) }

func (b *RefundBatch) columns() []column {
	return []column{&b.orderID, &b.refundID, &b.transactionID, &b.account, &b.currency, &b.amount, &b.refundedAt, &b.status, &b.row}
}

// FlowBatch builds records of stock flow rows. See [Batch].
type FlowBatch struct {
	orderID, sku, flowID textColumn
	quantity, at, row    numberColumn
	kind                 codeColumn
}

// Append copies one row.
func (b *FlowBatch) Append(row *Flow) {
	b.orderID.add(row.OrderID)
	b.sku.add(row.SKU)
	b.flowID.add(row.FlowID)
	b.quantity.add(row.Quantity)
	b.at.add(row.At)
	b.kind.add(uint8(row.Kind))
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *FlowBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *FlowBatch) Record(source string) arrow.Record {
	return wrap(FlowSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *FlowBatch) Reset() { resetAll(b.columns()) }

func (b *FlowBatch) columns() []column {
	return []column{&b.orderID, &b.sku, &b.flowID, &b.quantity, &b.at, &b.kind, &b.row}
}

// LineBatch builds records of statement lines. See [Batch].
type LineBatch struct {
	orderID, transactionID, refundID, currency textColumn
	amount, fee, feeBase, time, row            numberColumn
	kind                                       codeColumn
}

// Append copies one row.
func (b *LineBatch) Append(row *Line) {
	b.orderID.add(row.OrderID)
	b.transactionID.add(row.TransactionID)
	b.refundID.add(row.RefundID)
	b.currency.add(row.Currency)
	b.amount.add(row.Amount)
	b.fee.add(row.Fee)
	b.feeBase.add(row.FeeBase)
	b.time.add(row.Time)
	b.kind.add(uint8(row.Kind))
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *LineBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *LineBatch) Record(source string) arrow.Record {
	return wrap(LineSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *LineBatch) Reset() { resetAll(b.columns()) }

func (b *LineBatch) columns() []column {
	return []column{&b.orderID, &b.transactionID, &b.refundID, &b.currency, &b.amount, &b.fee, &b.feeBase, &b.time, &b.kind, &b.row}
}

// MovementBatch builds records of fund-flow or bank movements. See [Batch].
type MovementBatch struct {
	orderID, transactionID, reference, text, counterparty, bankAccount, currency textColumn
	amount, balance, time, row                                                   numberColumn
	hasBalance, kind                                                             codeColumn
}

// Append copies one row.
func (b *MovementBatch) Append(row *Movement) {
	b.orderID.add(row.OrderID)
	b.transactionID.add(row.TransactionID)
	b.reference.add(row.Reference)
	b.text.add(row.Text)
	b.counterparty.add(row.Counterparty)
	b.bankAccount.add(row.BankAccount)
	b.currency.add(row.Currency)
	b.amount.add(row.Amount)
	b.balance.add(row.Balance)
	b.hasBalance.add(bit(row.HasBalance))
	b.time.add(row.Time)
	b.kind.add(uint8(row.Kind))
	b.row.add(row.Row)
}

// Len counts the rows.
func (b *MovementBatch) Len() int { return len(b.row) }

// Record gives the rows in the builder's own memory.
func (b *MovementBatch) Record(source string) arrow.Record {
	return wrap(MovementSchema, source, b.Len(), b.columns())
}

// Reset empties the builder.
func (b *MovementBatch) Reset() { resetAll(b.columns()) }

func (b *MovementBatch) columns() []column {
	return []column{&b.orderID, &b.transactionID, &b.reference, &b.text, &b.counterparty, &b.bankAccount, &b.currency, &b.amount, &b.balance, &b.hasBalance, &b.time, &b.kind, &b.row}
}

func bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}
