// Package limits bounds the load that a server takes.
package limits

// Limiter admits or sheds requests.
type Limiter struct{}
