package prefetch

import "unsafe"

// Lines asks for the cache lines that hold size bytes from start. Any address will do: nothing is read.
//
//go:noescape
func Lines(start unsafe.Pointer, size int)
