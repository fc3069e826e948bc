package table

import (
	"bytes"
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
	separators := uint64(separator) * ones
	var tail [blockSize]byte
	for at := 0; at < len(text); at += blockSize {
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

type quoteState int

const (
	closed   quoteState = iota
	unclosed            // the text ends first
	literal             // the quote is part of the cell, as in `"Big" mug`
)

// opensCell reports whether only spaces lie between the start of a cell and the quote at open.
func (t *Table) opensCell(text []byte, open int) bool {
	for open > 0 && text[open-1] == ' ' {
		open--
	}
	return open == 0 || text[open-1] == t.separator || text[open-1] == '\n'
}

// closeQuote finds the quote that closes a cell, and the separator or line feed after it.
func (t *Table) closeQuote(text []byte, open int) (closing, after int, state quoteState) {
	unquoted := t.Unquoted
	for closing = open + 1; ; closing += 2 {
		i := bytes.IndexByte(text[closing:], '"')
		if i < 0 {
			i = len(text) - closing
		}
		if unquoted {
			if end := bytes.IndexByte(text[closing:closing+i], '\n'); end >= 0 {
				line := text[bytes.LastIndexByte(text[:open], '\n')+1 : closing+end]
				if bytes.Count(line, []byte{t.separator}) >= len(t.Header.Cells)-1 {
					return 0, 0, literal
				}
				unquoted = false
			}
		}
		if closing += i; closing == len(text) {
			return 0, 0, unclosed
		}
		if text[closing+1] != '"' {
			break
		}
	}
	for after = closing + 1; text[after] != t.separator && text[after] != '\n'; after++ {
		if c := text[after]; c != ' ' && c != '\t' && c != '\r' {
			return 0, 0, literal
		}
	}
	return closing, after, closed
}

// unquote copies the row at the cursor without its quotes, and moves the cursor past it.
func (r *Rows) unquote() {
	text, t := r.chunk.text, r.table
	row, starts := r.unquoted[:0], r.unquotedStarts[:0]
	starts = append(starts, 0)
	for {
		start := int(r.index[r.cursor])
		r.cursor++
		end := int(r.index[r.cursor]) - 1
		open, closing, after, state := start, 0, 0, literal
		for text[open] == ' ' {
			open++
		}
		if text[open] == '"' {
			closing, after, state = t.closeQuote(text, open)
		}
		if state == closed {
			row = appendUnescaped(row, text[open+1:closing])
			for ; end < after; end = int(r.index[r.cursor]) - 1 {
				if text[end] == '\n' {
					r.nextLine++
				}
				r.cursor++
			}
		} else {
			row = append(row, text[start:end]...)
		}
		row = append(row, t.separator)
		starts = append(starts, uint32(len(row)))
		if text[end] == '\n' {
			break
		}
	}
	r.unquoted, r.unquotedStarts = row, starts
	r.text, r.starts = row, starts
}

func appendUnescaped(row, cell []byte) []byte {
	for {
		i := bytes.IndexByte(cell, '"')
		if i < 0 {
			return append(row, cell...)
		}
		row, cell = append(row, cell[:i+1]...), cell[i+2:]
	}
}
