package reconcile

import "time"

// Coverage is the set of things that a statement holds in full.
type Coverage uint8

// What a statement can cover. The first two come as [Line] rows, the others as [Movement] rows.
const (
	CoversPayments Coverage = 1 << iota
	CoversRefunds
	CoversFunds // a channel's fund flow
	CoversBank  // a bank account

	CoversTrades = CoversPayments | CoversRefunds
)

// Statement describes one statement. Its rows travel apart from it, as records.
type Statement struct {
	Name    string // the file, for messages
	Account string // empty means the channel's own name
	Channel string
	Format  string // such as wechat-trade or camt053
	Covers  Coverage

	// From and To are the first and last day, if the file itself states them, and zero otherwise.
	// When they are one day, every row is due on it. Otherwise rows are dated by their own times.
	From, To Day
	// Until is when the statement was made, if that was before its last day ended. Later records of the account wait.
	Until time.Time
	// Partial says that it is one batch of its days' rows, so that other statements may be of the same days.
	Partial bool
	// Traits says how its channel behaves. Nil means as [TraitsOf] gives.
	Traits *Traits `json:"-"`
}
