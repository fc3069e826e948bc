// Package scenarios has only tests. Each runs whole servers against the sandbox and real PostgreSQL, and
// follows one thing that happens to a shop: a late payment, a refund, an outage.
package scenarios
