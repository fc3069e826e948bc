package table

import "golang.org/x/sys/cpu"

// indexByVector does indexCells' work on the text's whole blocks, where the processor can. It gives the starts found and the bytes done.
// There must be room in starts for one for each byte, and a block more.
func indexByVector(starts []uint32, text []byte, separator byte) (found, done int) {
	if done = len(text) &^ (blockSize - 1); done == 0 || !cpu.X86.HasAVX2 || !cpu.X86.HasBMI1 {
		return 0, 0
	}
	return indexAVX2(&starts[0], &text[0], done, separator), done
}

//go:noescape
func indexAVX2(starts *uint32, text *byte, length int, separator byte) int
