// Package outside builds the examples in a module of their own, where nothing internal can be imported, and runs them.
package outside
