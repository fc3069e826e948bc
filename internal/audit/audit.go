// Package audit checks balances against their flow between nights.
package audit

// Auditor runs the audits.
type Auditor struct{}
