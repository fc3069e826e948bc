package table

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// blockSize is how many bytes are searched for separators at once: a bit for each in one word.
const blockSize = 64

const (
	ones  = 0x0101010101010101
	lows  = 0x7f * ones
	highs = 0x80 * ones
)

// indexCells appends to starts the offset after each separator and line feed.
func indexCells(starts []uint32, text []byte, separator byte) []uint32 {
	n := len(starts)
	starts = slices.Grow(starts, len(text)+blockSize)
	starts = starts[:cap(starts)]
	found, done := indexByVector(starts[n:], text, separator)
	return indexByWord(starts, n+found, text, done, separator)
}

// indexByWord goes on from an offset of the text, with n starts found so far. It serves any processor.
func indexByWord(starts []uint32, n int, text []byte, at int, separator byte) []uint32 {
	separators := uint64(separator) * ones
	var tail [blockSize]byte
	for ; at < len(text); at += blockSize {
		block := &tail
		if at+blockSize <= len(text) {
			block = (*[blockSize]byte)(text[at:])
		} else {
			copy(tail[:], text[at:])
		}
		mask := matches(block[0:], separators) | matches(block[8:], separators)<<8 |
			matches(block[16:], separators)<<16 | matches(block[24:], separators)<<24 |
			matches(block[32:], separators)<<32 | matches(block[40:], separators)<<40 |
			matches(block[48:], separators)<<48 | matches(block[56:], separators)<<56
		found := (*[blockSize]uint32)(starts[n:])
		n += bits.OnesCount64(mask)
		// Eight are written whether or not there are so many, which costs less than a branch on each.
		for i, base := 0, uint32(at+1); mask != 0; i += 8 {
			eight := (*[8]uint32)(found[i&(blockSize-8):])
			eight[0], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[1], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[2], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[3], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[4], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[5], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[6], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
			eight[7], mask = base+uint32(bits.TrailingZeros64(mask)), mask&(mask-1)
		}
	}
	return starts[:n]
}

// matches gives a bit for each of the next eight bytes that is a separator or a line feed.
func matches(text []byte, separators uint64) uint64 {
	word := binary.LittleEndian.Uint64(text)
	low := word & lows
	others := ((low^separators)+lows)&((low^'\n'*ones)+lows) | word
	return (^others & highs) * 0x0002040810204081 >> 56
}
