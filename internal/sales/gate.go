// Package sales admits orders in a flash sale.
package sales

// Gate stands before the state machine.
type Gate struct{}
