package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"
)

// Limits on an .xlsx file.
const (
	MaxWorkbook      = 1 << 30 // bytes unpacked; a full sheet of orders is half of it
	MaxWorkbookDepth = 200     // of its XML
)

// days1904 is how much later than usual the dates of a workbook in the 1904 system start.
const days1904 = 1462

func (f *File) addWorkbook(e *Entry, content *io.SectionReader, archive *zip.Reader, unpacked int64) (err error) {
	if unpacked > MaxWorkbook {
		return e.Fail(fmt.Sprintf("is a workbook that unpacks to more than %d GiB", MaxWorkbook>>30), "save the sheet as CSV")
	}
	merges, err := surveyParts(e, archive)
	if err != nil {
		return err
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
	if merges, err = mergesBySheet(book, archive, merges); err != nil {
		return e.damaged(err)
	}
	raw := !keepOnlyZeroPadding(book)
	for _, name := range book.GetSheetList() {
		sheet := &Entry{Name: e.Name + "/" + name, file: f, typed: true, merges: merges[name]}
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
	filler := sheet.filler
	return sheet.asText(nil, func(text []byte) ([]byte, error) {
		if !rows.Next() {
			if err := rows.Error(); err != nil {
				return text, err
			}
			return text, io.EOF
		}
		cells, err := rows.Columns(excelize.Options{RawCellValue: raw})
		return appendRow(text, filler.fill(cells)), err
	}, rows.Close), nil
}

// surveyParts refuses deeply nested XML, for which the workbook library has no limit and pays in memory.
// On the way it lists the merged cells of each part.
func surveyParts(e *Entry, archive *zip.Reader) (map[string][]merge, error) {
	merges := map[string][]merge{}
	for _, part := range archive.File {
		if !strings.HasSuffix(part.Name, ".xml") {
			continue
		}
		stream, err := part.Open()
		if err != nil {
			return nil, e.damaged(err)
		}
		name := path.Base(part.Name)
		deep := nestsTooDeep(bufio.NewReaderSize(stream, headSize), func(tag []byte) {
			if m, found := parseMerge(tag); found {
				merges[name] = append(merges[name], m)
			}
		})
		if _ = stream.Close(); deep {
			return nil, e.Fail(fmt.Sprintf("is a workbook whose XML nests more than %d deep", MaxWorkbookDepth), "save the sheet as CSV")
		}
	}
	return merges, nil
}

// nestsTooDeep counts tags without parsing them, which would nearly double the time to read a sheet.
func nestsTooDeep(xml *bufio.Reader, visit func(tag []byte)) bool {
	for depth := 0; depth <= MaxWorkbookDepth; {
		// What lies between one < and the next: a tag, and the text after it.
		piece, err := xml.ReadSlice('<')
		tag, _, _ := bytes.Cut(piece, []byte(">"))
		visit(tag)
		switch {
		case len(tag) == 0 || tag[0] == '?' || tag[0] == '!' || tag[len(tag)-1] == '/':
		case tag[0] == '/':
			depth--
		default:
			depth++
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = xml.ReadSlice('<')
		}
		if err != nil {
			return false // if that is damage, the library meets it too
		}
	}
	return true
}
