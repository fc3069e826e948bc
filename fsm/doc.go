// Package fsm is the order state machine and the stock ledger, on PostgreSQL.
//
//	INIT ──pay──▶ PAID ──refunded in full──▶ REFUNDED
//	  └──expire or cancel──▶ CANCELLED
//
// [Machine.Place] makes an order, and everything else that can happen to one is an [Event]. Each event is
// decided by a pure function of the order's rows. One guarded write then commits the new state together with
// its history, stock flow, payment or refund, ticket, follow-up work and the event for the shop. Events that
// arrive together share a transaction, and no call returns before its commit.
//
// Locks are taken in one order: the brakes, orders by id, paying wallets, stock by SKU and segment, then the rest.
//
// The package calls no channel. It says what is to be done, as a [Task], and is told the answer as an event.
// The schema comes from package sql.
package fsm
