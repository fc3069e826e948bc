// Package runs reconciles the service's own books each night.
package runs

// Runner makes the nightly runs.
type Runner struct{}
