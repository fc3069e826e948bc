package kinds

type traits struct {
	kind     Kind
	leg      Leg // empty if no run finds it
	severity Severity
	side     Side
	actions  []Action
	flags    flags
}

type flags uint8

const (
	unkept     flags = 1 << iota // a payment at the channel that no order took
	repairable                   // the service may put it right by itself
	mismatch                     // the books and the trade bill give different amounts for one record
	noStake                      // its amount only describes a record on which both sides agree
	atBank                       // the check of payouts against the bank raises it
	noBrake                      // it says nothing of the payments that repairs and automatic refunds rely on
	ownAlert                     // whatever raises it sends an alert as well
)

var (
	onPayment = []Action{Apply, Refund, WriteOff, Accept}
	onLoss    = []Action{WriteOff, Accept}
	onSurplus = []Action{Release, Accept}
	onLack    = []Action{Deduct, Accept}
	onNotice  = []Action{Accept}
)

// table is in the order that reports use.
var table = []traits{
	{PaymentMissing, LegPayments, High, Short, onLoss, 0},
	{OrderMissing, LegPayments, High, Over, onPayment, unkept},
	{CallbackLost, LegPayments, Medium, Over, onPayment, unkept | repairable},
	{PaidAfterCancel, LegPayments, Medium, Over, onPayment, unkept | repairable},
	{DuplicatePayment, LegPayments, Medium, Over, onPayment, unkept},
	{AmountMismatch, LegPayments, High, NoSide, onPayment, mismatch},
	{CurrencyMismatch, LegPayments, High, NoSide, onPayment, mismatch},
	{ReferenceMismatch, LegPayments, Low, NoSide, onNotice, noStake},
	{DuplicateLine, LegPayments, Low, NoSide, onNotice, noStake},
	{FeeMismatch, LegPayments, Low, NoSide, onLoss, 0},

	{RefundMissing, LegRefunds, High, Over, onLoss, 0},
	{RefundUnknown, LegRefunds, High, Short, []Action{Record, WriteOff, Accept}, 0},
	{RefundAmountMismatch, LegRefunds, High, NoSide, onLoss, mismatch},
	{RefundStuck, LegRefunds, Medium, NoSide, []Action{Abandon, Repaid, Accept}, noStake},
	{OverRefund, LegRefunds, High, NoSide, onLoss, 0},

	{StockOrphan, LegStock, Medium, NoSide, onSurplus, 0},
	{StockOverRestored, LegStock, High, NoSide, onLack, 0},
	{StockNotReleased, LegStock, Low, NoSide, onSurplus, repairable},
	{StockOverDeducted, LegStock, Medium, NoSide, onSurplus, 0},
	{StockNotDeducted, LegStock, High, NoSide, onLack, 0},

	{FundsMissing, LegSettlement, High, NoSide, onLoss, 0},
	{FundsUnknown, LegSettlement, Medium, NoSide, onLoss, 0},
	{FundsAmountMismatch, LegSettlement, High, NoSide, onLoss, 0},
	{FundsUnexplained, LegSettlement, High, Short, onLoss, noBrake},
	{Chargeback, LegSettlement, High, Short, onLoss, noBrake},
	{BalanceBreak, LegSettlement, High, NoSide, onLoss, noBrake},
	{PayoutMissing, LegSettlement, High, Short, onLoss, atBank | noBrake},
	{PayoutAmountMismatch, LegSettlement, High, NoSide, onLoss, atBank | noBrake},

	{PaymentRefunded, "", High, NoSide, onPayment, 0},
	{RefundDiverted, "", High, NoSide, []Action{Repaid, Abandon}, 0},
	{RefundFailed, "", High, NoSide, onPayment, 0},
	{WalletReversal, "", Medium, NoSide, []Action{Reverse}, 0},
	{StockBalanceMismatch, "", High, NoSide, onNotice, ownAlert},
	{WalletBalanceMismatch, "", High, NoSide, onLoss, ownAlert},
	{VerifyFailed, "", High, NoSide, onNotice, ownAlert},
	{JobFailing, "", High, NoSide, onNotice, 0},
	{EventsUndelivered, "", High, NoSide, onNotice, 0},
}

var ranks = func() map[Kind]int {
	ranks := make(map[Kind]int, len(table))
	for i, t := range table {
		ranks[t.kind] = i
	}
	return ranks
}()

// All lists every kind, in the order that reports use. Those that a run finds have a leg, and come first.
func All() []Kind {
	all := make([]Kind, len(table))
	for i, t := range table {
		all[i] = t.kind
	}
	return all
}

// Rank gives the kind's place in [All], or -1 if it is unknown.
func (k Kind) Rank() int {
	if rank, ok := ranks[k]; ok {
		return rank
	}
	return -1
}

func (k Kind) traits() traits {
	if rank, ok := ranks[k]; ok {
		return table[rank]
	}
	return traits{severity: High, actions: onNotice}
}

// Leg gives the leg that raises the kind, or "" if no run does.
func (k Kind) Leg() Leg { return k.traits().leg }

// Check gives the leg that a run must have checked to find the kind. It differs from Leg only for payouts.
func (k Kind) Check() Leg {
	if k.has(atBank) {
		return LegBank
	}
	return k.Leg()
}

// Severity gives the kind's severity.
func (k Kind) Severity() Severity { return k.traits().severity }

// Side gives the side that every finding of the kind has, or NoSide.
func (k Kind) Side() Side { return k.traits().side }

// Actions lists the ways to resolve a ticket of the kind. Some may not fit a particular ticket.
func (k Kind) Actions() []Action { return append([]Action(nil), k.traits().actions...) }

// IsUnkeptPayment reports whether the kind is a payment at the channel that no order took.
func (k Kind) IsUnkeptPayment() bool { return k.has(unkept) }

// IsRepairable reports whether the service may put the kind right by itself.
func (k Kind) IsRepairable() bool { return k.has(repairable) }

// IsMismatch reports whether the kind is a record whose amount or currency differs between the books and the trade bill.
func (k Kind) IsMismatch() bool { return k.has(mismatch) }

// RisksMoney is false for the kinds whose amount only describes a record on which both sides agree.
func (k Kind) RisksMoney() bool { return !k.has(noStake) }

// CountsForBrake reports whether findings of the kind can set a brake.
func (k Kind) CountsForBrake() bool { return !k.has(noBrake) }

// HasOwnAlert reports whether whatever raises the kind also sends an alert, so that its ticket need not.
func (k Kind) HasOwnAlert() bool { return k.has(ownAlert) }

func (k Kind) has(f flags) bool { return k.traits().flags&f != 0 }
