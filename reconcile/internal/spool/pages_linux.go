package spool

import "golang.org/x/sys/unix"

// preferHugePages saves a page fault for every 4 KiB, which would cost more than writing the rows.
func preferHugePages(slab []byte) {
	if len(slab) >= 4<<20 {
		_ = unix.Madvise(slab, unix.MADV_HUGEPAGE) // only advice
	}
}
