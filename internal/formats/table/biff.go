package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/richardlehane/mscfb"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// The binary workbook of Excel 95 to 2003 is a stream of records (BIFF) inside a compound file. It is read here
// because extrame/xls and shakinm/xlsReader both lose the texts of a sheet of a few hundred rows.

const compoundFileMagic = "\xd0\xcf\x11\xe0"

// The records that are read.
const (
	recordFormula     = 0x006
	recordEnd         = 0x00a
	record1904        = 0x022
	recordPassword    = 0x02f
	recordContinue    = 0x03c
	recordCodePage    = 0x042
	recordSheetName   = 0x085
	recordShortRun    = 0x0bd
	recordRichLabel   = 0x0d6
	recordStyle       = 0x0e0
	recordMerges      = 0x0e5
	recordSharedTexts = 0x0fc
	recordSharedLabel = 0x0fd
	recordNumber      = 0x203
	recordLabel       = 0x204
	recordTruth       = 0x205
	recordFormulaText = 0x207
	recordShort       = 0x27e
	recordFormat      = 0x41e
	recordBegin       = 0x809
)

var (
	errPassword    = errors.New("password")
	errNoWorkbook  = errors.New("it holds no workbook")
	errShortRecord = errors.New("a record is shorter than its content")
)

func (f *File) addBinaryWorkbook(e *Entry) (err error) {
	content, err := e.randomAccess()
	if err != nil {
		return err
	}
	if content.Size() > MaxOldWorkbook {
		return e.tooLargeToHold()
	}
	defer e.recoverDamage(&err)
	book := &binaryWorkbook{legacy: simplifiedchinese.GB18030, names: map[int]string{}, pads: map[int]int{}}
	stream, err := workbookStream(content)
	if err == nil {
		err = book.read(stream)
	}
	switch {
	case errors.Is(err, errPassword):
		e.refusal = e.Fail("is a workbook protected by a password", "open it in a spreadsheet and save it without the password")
	case errors.Is(err, errNoWorkbook):
		e.refusal = e.Fail("is an Office document, but no workbook", "export the table as CSV or .xlsx")
	case err != nil:
		return e.damaged(err)
	default:
		return f.addGrids(e, book.grids, book.epoch)
	}
	if e.Name == f.Name {
		return e.refusal
	}
	f.Entries = append(f.Entries, e)
	return nil
}

func workbookStream(content *io.SectionReader) ([]byte, error) {
	compound, err := mscfb.New(content)
	if err != nil {
		return nil, err
	}
	for _, name := range [...]string{"EncryptedPackage", "Workbook", "Book"} {
		for _, member := range compound.File {
			switch {
			case !strings.EqualFold(member.Name, name):
			case name == "EncryptedPackage":
				return nil, errPassword
			case member.Size < 0 || member.Size > content.Size():
				return nil, io.ErrUnexpectedEOF
			default:
				stream := make([]byte, member.Size)
				_, err := io.ReadFull(member, stream)
				return stream, err
			}
		}
	}
	return nil, errNoWorkbook
}

// binaryWorkbook is what the records have said so far.
type binaryWorkbook struct {
	wide    bool // Excel 97 or later, whose texts are Unicode
	legacy  encoding.Encoding
	epoch   int64
	names   map[int]string // of sheets, by where they start
	shared  []string
	pads    map[int]int // the digits of each number format such as 000000
	formats []int       // by style

	grids       []*grid
	formulaCell [2]int // whose text the next record holds
}

func (b *binaryWorkbook) read(stream []byte) error {
	depth, begun := 0, false
	for at := 0; at+4 <= len(stream); {
		start := at
		kind, r := nextRecord(stream, &at)
		switch {
		case kind == recordBegin && !begun:
			b.wide, begun, depth = r.uint(2) >= 0x600, true, 1
		case kind == recordBegin:
			if depth++; depth == 1 {
				b.grids = append(b.grids, &grid{name: b.names[start]})
				delete(b.names, start)
			}
		case !begun:
			return errNoWorkbook
		case kind == recordEnd:
			depth = max(0, depth-1)
		case depth != 1: // padding, or a chart inside a sheet
		case kind == recordPassword:
			return errPassword
		case b.grids == nil:
			b.takeGlobal(kind, r)
		default:
			b.takeCell(kind, r, b.grids[len(b.grids)-1])
		}
		if r.err != nil {
			return r.err
		}
	}
	if depth > 0 || len(b.grids) < len(b.names) {
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (b *binaryWorkbook) takeGlobal(kind int, r *record) {
	switch kind {
	case record1904:
		b.epoch = days1904 * int64(min(r.uint(2), 1))
	case recordCodePage:
		// A Chinese program often declares the Western page, so only the others are believed.
		if named := map[int]encoding.Encoding{950: traditionalchinese.Big5, 1250: charmap.Windows1250, 1251: charmap.Windows1251}[r.uint(2)]; named != nil {
			b.legacy = named
		}
	case recordSheetName:
		start := r.uint(4)
		r.skip(2)
		b.names[start] = b.text(r, r.uint(1))
	case recordFormat:
		number, length := r.uint(2), 1
		if b.wide {
			length = 2
		}
		if code := b.text(r, r.uint(length)); padsWithZeros(code) {
			b.pads[number] = len(code)
		}
	case recordStyle:
		r.skip(2)
		b.formats = append(b.formats, r.uint(2))
	case recordSharedTexts:
		for r.skip(8); r.more() && r.err == nil; {
			b.shared = append(b.shared, b.text(r, r.uint(2)))
		}
	}
}

func (b *binaryWorkbook) takeCell(kind int, r *record, sheet *grid) {
	var row, column int
	set := func(text string) {
		if r.err == nil {
			r.err = sheet.set(row, column, text)
		}
	}
	switch kind {
	case recordMerges:
		for count := r.uint(2); count > 0 && r.err == nil; count-- {
			first, last, left := r.uint(2), r.uint(2), r.uint(2)
			r.skip(2)
			sheet.span(first, left, last-first+1)
		}
	case recordFormulaText:
		row, column = b.formulaCell[0], b.formulaCell[1]
		set(b.text(r, r.uint(2)))
	case recordShortRun:
		for row, column = r.uint(2), r.uint(2); len(r.part) > 2 && r.err == nil; column++ {
			set(b.number(r.uint(2), shortNumber(uint32(r.uint(4)))))
		}
	case recordSharedLabel, recordLabel, recordRichLabel, recordNumber, recordShort, recordTruth, recordFormula:
		row, column = r.uint(2), r.uint(2)
		b.formulaCell = [2]int{row, column}
		set(b.value(kind, r.uint(2), r))
	}
}

func (b *binaryWorkbook) value(kind, style int, r *record) string {
	switch kind {
	case recordSharedLabel:
		if i := r.uint(4); i < len(b.shared) {
			return b.shared[i]
		}
		r.err = errors.New("a cell names a text that the workbook lacks")
		return ""
	case recordLabel, recordRichLabel:
		return b.text(r, r.uint(2))
	case recordShort:
		return b.number(style, shortNumber(uint32(r.uint(4))))
	case recordTruth:
		return truthText(r.uint(1), r.uint(1) != 0)
	}
	bits := uint64(r.uint(4)) | uint64(r.uint(4))<<32
	// What a formula last gave is a number, unless its top bytes mark it as a text, a truth or an error.
	switch result := bits & 0xff; {
	case kind != recordFormula || bits>>48 != 0xffff:
		return b.number(style, math.Float64frombits(bits))
	case result == 1 || result == 2:
		return truthText(int(bits>>16&0xff), result == 2)
	}
	return ""
}

func truthText(value int, isError bool) string {
	if isError {
		return "#VALUE!"
	}
	return strings.ToUpper(strconv.FormatBool(value != 0))
}

// shortNumber unpacks a number of four bytes: an integer or the top of a float, perhaps in hundredths.
func shortNumber(packed uint32) float64 {
	value := math.Float64frombits(uint64(packed&^3) << 32)
	if packed&2 != 0 {
		value = float64(int32(packed) >> 2)
	}
	if packed&1 != 0 {
		return value / 100
	}
	return value
}

// number ignores the cell's format, as for .xlsx, unless it is one such as 000000.
func (b *binaryWorkbook) number(style int, value float64) string {
	shown := shownNumber(value)
	if style < len(b.formats) && allDigits([]byte(shown)) {
		return fmt.Sprintf("%0*s", b.pads[b.formats[style]], shown)
	}
	return shown
}

// text reads so many characters. Where a record goes on in another, a byte says again whether they are wide.
func (b *binaryWorkbook) text(r *record, length int) string {
	const isWide, hasReadings, hasRuns = 1, 4, 8
	if !b.wide {
		raw := r.part[:min(length, len(r.part))]
		r.skip(length)
		text, _ := b.legacy.NewDecoder().Bytes(raw) // it replaces what it cannot decode
		return string(text)
	}
	if length == 0 && !r.more() {
		return ""
	}
	flags, trailing := r.uint(1), 0
	if flags&hasRuns != 0 {
		trailing += 4 * r.uint(2)
	}
	if flags&hasReadings != 0 {
		trailing += r.uint(4)
	}
	var units []uint16
	for len(units) < length && r.err == nil {
		if len(r.part) == 0 {
			flags = r.uint(1)
			continue
		}
		units = append(units, uint16(r.uint(1+flags&isWide)))
	}
	r.skip(trailing)
	return string(utf16.Decode(units))
}

// record reads the content of a record and of those that continue it. After an error it gives zeros.
type record struct {
	part []byte
	rest [][]byte
	err  error
}

func nextRecord(stream []byte, at *int) (kind int, r *record) {
	r = &record{}
	for first := true; *at+4 <= len(stream); first = false {
		next, size := int(binary.LittleEndian.Uint16(stream[*at:])), int(binary.LittleEndian.Uint16(stream[*at+2:]))
		if first {
			kind = next
		} else if next != recordContinue {
			break
		}
		end := min(*at+4+size, len(stream))
		r.rest, *at = append(r.rest, stream[*at+4:end]), end
	}
	r.more()
	return kind, r
}

// more moves on to the next part if this one is used up, and reports whether anything is left.
func (r *record) more() bool {
	for len(r.part) == 0 && len(r.rest) > 0 {
		r.part, r.rest = r.rest[0], r.rest[1:]
	}
	return len(r.part) > 0
}

func (r *record) uint(size int) (value int) {
	for i := range size {
		if !r.more() {
			r.err = errShortRecord
			return 0
		}
		value, r.part = value|int(r.part[0])<<(8*i), r.part[1:]
	}
	return value
}

func (r *record) skip(size int) {
	for size > 0 && r.more() {
		taken := min(size, len(r.part))
		r.part, size = r.part[taken:], size-taken
	}
	if size > 0 {
		r.err = errShortRecord
	}
}
