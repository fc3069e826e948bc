package spool

import "golang.org/x/sys/unix"

// preferHugePages spares a slab most of its page faults, and the scattered writes to it most of their TLB misses.
func preferHugePages(slab []byte) {
	_ = unix.Madvise(slab, unix.MADV_HUGEPAGE) // only a hint
}
