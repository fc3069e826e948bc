// Package desk turns findings into tickets and carries out what people decide.
package desk

// Desk works tickets.
type Desk struct{}
