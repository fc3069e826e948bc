// Package simulation trades whole days on a fake clock, with the real service and PostgreSQL against the sandbox.
// One seed draws everything that the shop and the buyers do, and everything that goes wrong. It has only tests:
//
//	go test ./internal/simulation              # a few fixed seeds
//	go test ./internal/simulation -seeds 200   # seeds 1 to 200
//	go test ./internal/simulation -seed 17 -v  # one seed, with all that happened
package simulation
