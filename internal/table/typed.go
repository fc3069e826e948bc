package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/xuri/excelize/v2"
)

// MaxWorkbook is the most bytes that an .xlsx file may unpack to. A full sheet of orders is half of it.
const MaxWorkbook = 1 << 30

// days1904 is how much later than usual the dates of a workbook in the 1904 system start.
const days1904 = 1462

func (f *File) addWorkbook(e *Entry, content *io.SectionReader, unpacked int64) (err error) {
	if unpacked > MaxWorkbook {
		return e.Fail(fmt.Sprintf("is a workbook that unpacks to more than %d GiB", MaxWorkbook>>30), "save the sheet as CSV")
	}
	defer e.recoverDamage(&err)
	book, err := excelize.OpenReader(io.NewSectionReader(content, 0, content.Size()),
		excelize.Options{UnzipSizeLimit: MaxWorkbook, UnzipXMLSizeLimit: MaxWorkbook / 4})
	if err != nil {
		return e.damaged(err)
	}
	f.closers = append(f.closers, book.Close)
	properties, err := book.GetWorkbookProps()
	if err != nil {
		return e.damaged(err)
	}
	raw := !keepOnlyZeroPadding(book)
	for _, name := range book.GetSheetList() {
		sheet := &Entry{Name: e.Name + "/" + name, file: f, typed: true}
		if properties.Date1904 != nil && *properties.Date1904 {
			sheet.epoch = days1904
		}
		sheet.open = func() (io.ReadCloser, error) { return openSheet(sheet, book, name, raw) }
		head, err := sheet.Head()
		if err != nil {
			return err
		}
		if len(head) == headSize || len(bytes.Trim(head, ",\n")) > 0 {
			f.Entries = append(f.Entries, sheet)
		}
	}
	return nil
}

// keepOnlyZeroPadding removes the workbook's number formats, which may hide the seconds of a time or round
// an amount. It keeps those like 000000, which are how 12 is the id 000012, and reports whether there are any.
func keepOnlyZeroPadding(book *excelize.File) (found bool) {
	if book.Styles == nil || book.Styles.NumFmts == nil || book.Styles.CellXfs == nil {
		return false
	}
	pads := map[int]bool{}
	for _, format := range book.Styles.NumFmts.NumFmt {
		pads[format.NumFmtID] = len(format.FormatCode) > 1 && strings.Trim(format.FormatCode, "0") == ""
	}
	for i := range book.Styles.CellXfs.Xf {
		style := &book.Styles.CellXfs.Xf[i]
		if style.NumFmtID != nil && pads[*style.NumFmtID] {
			found = true
		} else {
			style.NumFmtID = new(0)
		}
	}
	return found
}

func openSheet(sheet *Entry, book *excelize.File, name string, raw bool) (io.ReadCloser, error) {
	rows, err := book.Rows(name)
	if err != nil {
		return nil, err
	}
	return sheet.asText(nil, func(text []byte) ([]byte, error) {
		if !rows.Next() {
			if err := rows.Error(); err != nil {
				return text, err
			}
			return text, io.EOF
		}
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		return appendRow(text, cells), err
	}, rows.Close), nil
}

var oneLine = strings.NewReplacer(`"`, `""`, "\r", " ", "\n", " ")

// appendRow writes cells as one line of CSV, so that a line's number is its row's.
func appendRow(text []byte, cells []string) []byte {
	for i, cell := range cells {
		if i > 0 {
			text = append(text, ',')
		}
		text = appendCell(text, cell)
	}
	return append(text, '\n')
}

func appendCell(text []byte, cell string) []byte {
	if strings.ContainsAny(cell, "\",\r\n") {
		return append(append(append(text, '"'), oneLine.Replace(cell)...), '"')
	}
	return append(text, cell...)
}

// asText makes a stream of start and then the lines that more appends, until it returns an error or io.EOF.
func (e *Entry) asText(start []byte, more func(text []byte) ([]byte, error), release func() error) io.ReadCloser {
	text := &convertedText{entry: e, more: more, release: release, unread: start}
	// Shared strings and dictionaries let a small file stand for any amount of text.
	return readCloser{&limitedReader{text, e, e.file.unpackLimit()}, text}
}

type convertedText struct {
	entry          *Entry
	more           func([]byte) ([]byte, error)
	release        func() error
	buffer, unread []byte
	err            error
}

func (c *convertedText) Read(into []byte) (n int, err error) {
	defer c.entry.recoverDamage(&err)
	for len(c.unread) == 0 && c.err == nil {
		c.buffer, c.err = c.more(c.buffer[:0])
		c.unread = c.buffer
	}
	if len(c.unread) == 0 {
		return 0, c.err
	}
	n = copy(into, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *convertedText) Close() error { return c.release() }

// recoverDamage turns a panic into an error: the workbook and Parquet libraries panic on some damaged files.
func (e *Entry) recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = e.damaged(errors.New(fmt.Sprint(cause)))
	}
}
