package table

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"regexp"
	"strconv"
	"unicode/utf16"
)

// How much of a workbook's shared texts is held in memory. A sheet mostly names them in order, and those that
// it repeats come first.
const (
	sharedTextsHeld = 8 << 20
	sharedEndsHeld  = 2 << 20
)

var errNoSuchText = errors.New("a cell names a text that the workbook lacks")

// sharedTexts are the texts that cells name by number, each as a cell of CSV.
type sharedTexts struct {
	xml  *xmlReader // nil if the workbook has none
	part io.Closer

	count   int
	cells   spill
	ends    spill // of each cell, in four bytes, which is enough for MaxWorkbook in any encoding
	scratch []byte
}

func newSharedTexts(e *Entry) sharedTexts {
	return sharedTexts{
		cells: spill{entry: e, room: sharedTextsHeld},
		ends:  spill{entry: e, room: sharedEndsHeld, first: make([]byte, 4)},
	}
}

func (s *sharedTexts) appendCell(text []byte, number int) (_ []byte, err error) {
	for number >= s.count {
		if !s.readNext() {
			if err := s.readAll(); err != nil {
				return text, err
			}
			return text, errNoSuchText
		}
	}
	if s.scratch, err = s.ends.appendRange(s.scratch[:0], 4*int64(number), 4*int64(number)+8); err != nil {
		return text, err
	}
	return s.cells.appendRange(text, int64(binary.LittleEndian.Uint32(s.scratch)), int64(binary.LittleEndian.Uint32(s.scratch[4:])))
}

func (s *sharedTexts) readAll() error {
	if s.xml == nil {
		return nil
	}
	for s.readNext() { // it keeps what it reads
	}
	return s.xml.finish()
}

func (s *sharedTexts) readNext() bool {
	x := s.xml
	if x == nil || x.err != nil || x.depth() == 0 {
		return false
	}
	cell, rest, plain := cutPlainText(x.unread, "<si>", "</si>")
	if plain && !x.selfClosed {
		x.unread = rest
	} else {
		for x.child(1) && !x.is("si") { //nolint:revive // it passes over other elements
		}
		if x.err != nil || x.depth() == 0 {
			return false
		}
		s.scratch = asCell(appendRichText(s.scratch[:0], x), 0)
		cell = s.scratch
	}
	_, err := s.cells.Write(cell)
	if err == nil {
		s.scratch = binary.LittleEndian.AppendUint32(s.scratch[:0], uint32(s.cells.size()))
		_, err = s.ends.Write(s.scratch)
	}
	if x.fail(err); x.err == nil {
		s.count++
	}
	return x.err == nil
}

func (s *sharedTexts) Close() error {
	if s.part != nil {
		_ = s.part.Close() // only read
	}
	return errors.Join(s.cells.Close(), s.ends.Close())
}

// appendRichText joins the runs of the element that was just opened, and closes it. It leaves out phonetic readings.
func appendRichText(text []byte, x *xmlReader) []byte {
	for depth, start := x.depth(), len(text); x.child(depth); {
		switch {
		case x.is("t"):
			text = x.appendText(text)
		case x.is("r"):
			text = appendRichText(text, x)
		}
		if len(text)-start > MaxLine {
			x.fail(errTooLong)
		}
	}
	return text
}

// escapedUnits is how a workbook writes what XML cannot hold, as in _x000D_.
var escapedUnits = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// asCell turns the end of text, from start on, into a cell of CSV.
func asCell(text []byte, start int) []byte {
	cell := text[start:]
	if plainLength(cell) == len(cell) {
		return text
	}
	if bytes.Contains(cell, []byte("_x")) {
		cell = escapedUnits.ReplaceAllFunc(cell, func(run []byte) []byte {
			var units []uint16
			for ; len(run) > 0; run = run[len("_x0000_"):] {
				unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16) // the pattern has checked it
				units = append(units, uint16(unit))
			}
			return []byte(string(utf16.Decode(units)))
		})
	}
	return appendCell(text[:start], string(cell))
}
