package reconcile

import "slices"

// Result is what a run found. Every list is in a fixed order.
type Result struct {
	From Day `json:"from"`
	To   Day `json:"to"` // the same as From for one day

	Checks   []Check   `json:"checks"`
	Warnings []Warning `json:"warnings"`
	Counts   Counts    `json:"counts"`

	Findings []Finding `json:"findings"`  // new in this run
	Waiting  []Waiting `json:"waiting"`   // at the end of the last day
	Cleared  []Finding `json:"cleared"`   // open before, and settled in this run
	Dropped  []Finding `json:"dropped"`   // only in results that the first release stored: it let a finding go on its 30th day
	SetAside []Finding `json:"set_aside"` // open before, and put out of scope by a prefix in this run
	Decided  []Decided `json:"decided"`   // by a person, in this run or in the 90 days before
	Open     []Finding `json:"open"`      // all that are open at the end, the new ones included, oldest first

	Bridges     []Bridge       `json:"bridges"`
	Stock       []SKUTotal     `json:"stock"`
	Settlements []Settlement   `json:"settlements"`
	FundsSteps  []FundsStep    `json:"funds_steps"`
	Payouts     []Payout       `json:"payouts"`
	Unassigned  []BankLine     `json:"unassigned"` // the bank's rows of these days that pay no order and are no payout
	Unclaimed   []BankLine     `json:"unclaimed"`  // the credits among them, and those of the 90 days before, that are still tried each day
	Reversals   []BankReversal `json:"reversals"`
	Rates       []RateSeen     `json:"rates"`

	Days        []MoneyDay   `json:"days"`
	BankDays    []BankDay    `json:"bank_days"`
	Differences []Difference `json:"differences"`

	Versions []string  `json:"versions"` // of reconctl; runs that were chained may have had several
	Settings []Setting `json:"settings"`
	Run      string    `json:"run,omitempty"` // the name that its vouchers give it, filled in by whoever ran it

	Figures  []FigureRead `json:"figures"`  // those that the orders of several rows had to explain
	Prefixes []Prefixes   `json:"prefixes"` // those that were in force

	Inputs []Input `json:"inputs"` // filled in by whoever read the inputs
	Carry  *Carry  `json:"-"`      // for the next day

	rest *unlisted // nil unless it is abridged
}

// Complete reports whether nothing was left unread or unsettled: no check is [Check.Wanting], and no warning is Incomplete.
func (r *Result) Complete() bool {
	return !slices.ContainsFunc(r.Checks, Check.Wanting) && !slices.ContainsFunc(r.Warnings, func(w Warning) bool { return w.Incomplete })
}

// FigureRead says whose a figure of the orders was taken to be, where no mapping said.
type FigureRead struct {
	Field   string `json:"field"`
	Header  string `json:"header"`
	PerLine bool   `json:"per_line"` // each row's, and summed; otherwise the order's, and counted once
	Orders  int64  `json:"orders"`   // that have it on several rows
}

// Prefixes is a [Scope] as the result reports it. With no account, it is that of every account that has none of its own.
type Prefixes struct {
	Account string   `json:"account,omitempty"`
	Only    []string `json:"only,omitempty"`
	Ignore  []string `json:"ignore,omitempty"`
}

// Check says whether one leg was checked, for one account. The stock leg has no account.
type Check struct {
	Leg     Leg    `json:"leg"`
	Account string `json:"account,omitempty"`
	Checked bool   `json:"checked"`            // on every day of the run
	InBooks bool   `json:"in_books,omitempty"` // the account had records due or waiting, or unpaid orders, on such a day
	Missing string `json:"missing,omitempty"`  // what was not given: one of the Role constants
	Days    []Day  `json:"days,omitempty"`     // the days that were not checked
	Due     []Sum  `json:"due,omitempty"`      // what the books had due on those days
}

// Wanting reports whether the books had something to check here, and a statement could have checked it.
// Stored value moves no money, and a shop's own system has no statement of it.
func (c Check) Wanting() bool { return !c.Checked && c.InBooks && c.Account != ChannelWallet }

// Sum is a total in one currency.
type Sum struct {
	Currency string `json:"currency"`
	Total
}

// WarningCode names a warning.
type WarningCode string

// The warnings.
const (
	WarnEarlierDayNotChecked WarningCode = "earlier_day_not_checked" // Count days of Account, from Day: run them again with their statements
	WarnNoCarry              WarningCode = "no_carry"                // Count findings may be explained by the day before
	WarnUnbalanced           WarningCode = "unbalanced"              // File disagrees with its own totals, and was allowed
	WarnRowsOutsideDays      WarningCode = "rows_outside_days"       // Count rows of File are of other days, and were left out
	WarnUnread               WarningCode = "unread"                  // File holds something that was not read, or lacks a part
	WarnRunAgain             WarningCode = "run_again"               // Day to LastDay were run before this correction
	WarnStaleCarry           WarningCode = "stale_carry"             // the carry predates a correction: Day to LastDay must be run again
	WarnUnusedFeeRate        WarningCode = "unused_fee_rate"         // Account has a fee rate, and nothing else names it
	WarnEmptyScope           WarningCode = "empty_scope"             // the prefixes left nothing to match
	WarnLeftWaiting          WarningCode = "left_waiting"            // Count records wait for a later day, and no carry is kept
	WarnFundsGap             WarningCode = "funds_gap"               // Account has no fund flow on Count days from Day, between days that have one
	WarnReversalUnmatched    WarningCode = "reversal_unmatched"      // Count entries of File take money back, and name no order or known credit
	WarnDecisionOutdated     WarningCode = "decision_outdated"       // Count decisions of File are about a kind or amount that has changed
)

// Warning is something that weakens the verdict.
type Warning struct {
	Code    WarningCode `json:"code"`
	Account string      `json:"account,omitempty"`
	Day     Day         `json:"day,omitzero"`
	LastDay Day         `json:"last_day,omitzero"`
	File    string      `json:"file,omitempty"`
	Count   int64       `json:"count,omitempty"`
	Text    string      `json:"text"` // the whole warning, in English
	// Incomplete marks something unread or unsettled, which keeps the result from being called clean.
	Incomplete bool `json:"incomplete,omitempty"`
}

// Counts says how much was read and how much agreed.
type Counts struct {
	Orders          int64 `json:"orders"`
	TopUps          int64 `json:"top_ups"`
	OrderRows       int64 `json:"order_rows"`    // the rows that the orders and top-ups were made from
	RepeatedRows    int64 `json:"repeated_rows"` // those of them that were exported twice, and count once
	Refunds         int64 `json:"refunds"`
	Lines           int64 `json:"lines"`
	MatchedPayments int64 `json:"matched_payments"`
	MatchedRefunds  int64 `json:"matched_refunds"`
}

// Total is a number of records and their sum.
type Total struct {
	Count  int64 `json:"count"`
	Amount int64 `json:"amount"`
}

// Class names a step of a bridge. Besides these constants, each [Kind] is a class.
type Class string

// The classes that are no finding, in a bridge's order.
const (
	ClassTopUps       Class = "top_ups"     // payments that bought stored value, which the books' total of sales leaves out
	ClassWaitingIn    Class = "waiting_in"  // what waited from an earlier day and is due again, or was booked on one
	ClassWaitingOut   Class = "waiting_out" // what waits for a later day
	ClassExplained    Class = "explained"   // payments returned in full
	ClassCleared      Class = "cleared"     // late counterparts of open findings
	ClassRevoked      Class = "revoked"
	ClassFailed       Class = "failed"
	ClassOutOfScope   Class = "out_of_scope"
	ClassOtherAccount Class = "other_account" // what the books put on one account, or in one currency, and a statement on another
	ClassSmall        Class = "small"         // differences within the tolerance
	ClassAccepted     Class = "accepted"      // findings that a person accepted
	ClassWrittenOff   Class = "written_off"   // findings that a person wrote off
)

// Step is one class of difference. Its amount is signed.
type Step struct {
	Class Class `json:"class"`
	Total
}

// Bridge leads from the books' total to the statement's: Books plus every step is Statement. Refunds count as positive.
type Bridge struct {
	Account   string `json:"account"`
	Currency  string `json:"currency"`
	Leg       Leg    `json:"leg"` // payments or refunds
	Books     Total  `json:"books"`
	Steps     []Step `json:"steps"`
	Statement Total  `json:"statement"`
}

// SKUTotal sums one SKU over the rows given.
type SKUTotal struct {
	SKU       string `json:"sku"`
	Ordered   int64  `json:"ordered"` // by orders that are PAID or REFUNDED
	Reserved  int64  `json:"reserved"`
	Confirmed int64  `json:"confirmed"`
	Released  int64  `json:"released"`
	Returned  int64  `json:"returned"`
	Adjusted  int64  `json:"adjusted"`
	Findings  int64  `json:"findings"` // orders in which it disagrees
}

// Settlement follows one account's money from its trades to the bank.
type Settlement struct {
	Account  string `json:"account"`
	Currency string `json:"currency"`

	// By the trade statement, after the channel's coupons: Net is Payments less Refunds and Fees.
	Payments int64 `json:"payments"`
	Refunds  int64 `json:"refunds"`
	Fees     int64 `json:"fees"`
	Net      int64 `json:"net"`
	// FeesPayable is what the trade statements have shown and the balance has not yet paid, at the end of the last day.
	FeesPayable int64 `json:"fees_payable"`

	// By the fund flow, if HasFunds: Opening + Trades + Other - PaidOut + Breaks is Closing.
	HasFunds bool  `json:"has_funds"`
	Opening  int64 `json:"opening"`
	Trades   int64 `json:"trades"` // payments, refunds and fees
	Other    int64 `json:"other"`
	PaidOut  int64 `json:"paid_out"`
	Breaks   int64 `json:"breaks"`
	Closing  int64 `json:"closing"`

	// At the bank: what was credited in this run, and the payouts that are on their way or overdue at its end.
	Arrived   int64 `json:"arrived"`
	InTransit int64 `json:"in_transit"`
	Overdue   int64 `json:"overdue"`
}

// PayoutState says how far a payout has come.
type PayoutState string

// The states of a payout.
const (
	PayoutArrived    PayoutState = "arrived"
	PayoutDiffers    PayoutState = "differs" // arrived as another amount
	PayoutInTransit  PayoutState = "in_transit"
	PayoutOverdue    PayoutState = "overdue"
	PayoutReturned   PayoutState = "returned"    // came back to the channel's balance
	PayoutNotChecked PayoutState = "not_checked" // no bank statement was given
)

// Payout is one withdrawal or settlement, and its credit at the bank if there is one.
type Payout struct {
	Account string      `json:"account"`
	Day     Day         `json:"day"`
	State   PayoutState `json:"state"`
	Sent    Evidence    `json:"sent"`
	Credit  *BankLine   `json:"credit,omitempty"`
}

// BankLine is a row of a bank statement.
type BankLine struct {
	Account      string `json:"account"`
	Day          Day    `json:"day"`
	ID           string `json:"id,omitempty"`
	Amount       int64  `json:"amount"` // positive in, negative out
	Currency     string `json:"currency"`
	Counterparty string `json:"counterparty,omitempty"`
	Reference    string `json:"reference,omitempty"`
	Text         string `json:"text,omitempty"`
	Source       Source `json:"source"`
	Key          string `json:"key"` // what a decision calls it: its ID, if no other row has that
	Age          int    `json:"age"` // days from Day to the run's last day
}

// BankReversal is an entry that the bank took back, or that was returned.
type BankReversal struct {
	Reversal BankLine  `json:"reversal"`
	Undone   *BankLine `json:"undone,omitempty"` // nil if no statement that was given or carried holds it
}

// The roles of an input.
const (
	RoleOrders    = "orders"
	RoleTopUps    = "top_ups"
	RoleItems     = "items"
	RoleRefunds   = "refunds"
	RoleStock     = "stock"
	RoleStatement = "statement"
	RoleFunds     = "funds"
	RoleBank      = "bank"
	RoleCarry     = "carry"
	RoleDecisions = "decisions"

	RolePassedOver = "passed_over" // a file in a folder of statements that is of other days, or not needed; its note says which
)

// Input describes a file that a run read.
type Input struct {
	Role    string       `json:"role"`
	Name    string       `json:"name"`
	Account string       `json:"account,omitempty"`
	Format  string       `json:"format,omitempty"`
	From    Day          `json:"from,omitzero"` // a statement's first day
	To      Day          `json:"to,omitzero"`
	Rows    int64        `json:"rows"`
	Bytes   int64        `json:"bytes"`
	SHA256  string       `json:"sha256,omitempty"`
	Columns []ColumnRead `json:"columns,omitempty"`
	Notes   []string     `json:"notes,omitempty"` // what the reader passed over, such as a totals row
}

// ColumnRead says which of a file's columns was read as which field.
type ColumnRead struct {
	Field  string `json:"field"`
	Header string `json:"header"`
}
