package table

import "bytes"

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
