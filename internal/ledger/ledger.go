// Package ledger keeps wallets in double entry.
package ledger

// Ledger reads and moves wallet balances.
type Ledger struct{}
