package table

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
)

// Limits on an .xlsx file.
const (
	MaxWorkbook      = 1 << 30 // bytes unpacked; a full sheet of orders is half of it
	MaxWorkbookDepth = 200     // of its XML

	maxStyles = 1 << 20 // Excel allows 65,490
)

// days1904 is how much later than usual the dates of a workbook in the 1904 system start.
const days1904 = 1462

var (
	errManySheets = fmt.Errorf("holds more than %d sheets", MaxEntries)
	errManyStyles = fmt.Errorf("is a workbook with more than %d styles", maxStyles)
)

// workbook is what the sheets of an .xlsx have in common.
type workbook struct {
	parts map[string]*zip.File // by partKey
	epoch int64
	pads  []uint8 // by style, the digits of a number format such as 000000

	mu     sync.Mutex // for shared, which is read only as far as the sheets have needed it
	shared sharedTexts
}

type sheetLink struct{ name, id, part string }

func (f *File) addWorkbook(e *Entry, archive *zip.Reader, unpacked int64) error {
	if unpacked > MaxWorkbook {
		return e.Fail(fmt.Sprintf("is a workbook that unpacks to more than %d GiB", MaxWorkbook>>30), "save the sheet as CSV")
	}
	book := &workbook{parts: map[string]*zip.File{}, shared: newSharedTexts(e)}
	f.closers = append(f.closers, book.shared.Close)
	for _, part := range archive.File {
		book.parts[partKey(part.Name)] = part
	}
	links, err := book.readOutline()
	if err != nil {
		return e.workbookFault(err)
	}
	for _, link := range links {
		s := &sheet{book: book, part: link.part}
		s.entry = &Entry{Name: e.Name + "/" + link.name, file: f, typed: true, epoch: book.epoch, open: s.open}
		s.text = spill{entry: s.entry, room: sheetTextHeld}
		f.closers = append(f.closers, s.text.Close)
		// A sheet is known by its start, so that one which is not wanted is never read to its end.
		head, err := readStart(s.stream, headSize)
		if err != nil {
			return s.entry.workbookFault(err)
		}
		if s.entry.head = head; len(head) == headSize || len(bytes.Trim(head, ",\n")) > 0 {
			f.Entries = append(f.Entries, s.entry)
		}
	}
	return nil
}

// workbookFault tells a limit from damage.
func (e *Entry) workbookFault(err error) *Error {
	for _, limit := range [...]error{errWorkbookTooDeep, errTooLong, errManySheets, errManyStyles, errManyMerges} {
		if errors.Is(err, limit) {
			return e.Fail(err.Error(), "save the sheet as CSV")
		}
	}
	return e.damaged(err)
}

// partKey allows for the writers that spell a part's name in another case, or with backslashes.
func partKey(name string) string {
	return strings.ToLower(path.Clean("/" + strings.ReplaceAll(name, `\`, "/")))
}

func (b *workbook) openPart(name string) (*xmlReader, io.Closer, error) {
	part := b.parts[partKey(name)]
	if part == nil {
		return nil, nil, fmt.Errorf("it lacks its part %q", name)
	}
	stream, err := part.Open()
	if err != nil {
		return nil, nil, err
	}
	return newXMLReader(stream), stream, nil
}

// readPart calls visit on each child of a part's root.
func (b *workbook) readPart(name string, visit func(*xmlReader)) error {
	x, stream, err := b.openPart(name)
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // only read
	for x.child(1) {
		visit(x)
	}
	return x.finish()
}

// readOutline reads all that is not a sheet or the shared texts, and lists the sheets, hidden ones too.
func (b *workbook) readOutline() ([]sheetLink, error) {
	links, err := b.readSheetList()
	if err != nil {
		return nil, err
	}
	texts, styles := "xl/sharedStrings.xml", "xl/styles.xml"
	parts := map[string]string{}
	for _, link := range links {
		parts[link.id] = ""
	}
	err = b.readPart("xl/_rels/workbook.xml.rels", func(x *xmlReader) {
		id, kind, target := x.attribute("Id"), path.Base(x.attribute("Type")), x.attribute("Target")
		if !path.IsAbs(target) {
			target = "xl/" + target
		}
		switch _, isSheet := parts[id]; {
		case b.parts[partKey(target)] == nil:
		case kind == "sharedStrings":
			texts = target
		case kind == "styles":
			styles = target
		case isSheet:
			parts[id] = partKey(target)
		}
	})
	for i := range links {
		if links[i].part = parts[links[i].id]; links[i].part == "" {
			err = cmp.Or(err, fmt.Errorf("it lacks its sheet %q", links[i].name))
		}
	}
	if err == nil && b.parts[partKey(styles)] != nil {
		err = b.readPads(styles)
	}
	if err == nil && b.parts[partKey(texts)] != nil {
		b.shared.xml, b.shared.part, err = b.openPart(texts)
	}
	return links, err
}

func (b *workbook) readSheetList() (links []sheetLink, _ error) {
	const maxName = 1 << 10 // Excel allows 31 characters
	err := b.readPart("xl/workbook.xml", func(x *xmlReader) {
		switch {
		case x.is("workbookPr"):
			if in1904, _ := strconv.ParseBool(strings.TrimSpace(x.attribute("date1904"))); in1904 {
				b.epoch = days1904
			}
		case x.is("sheets"):
			for x.child(2) {
				switch link := (sheetLink{name: x.attribute("name"), id: x.attribute("id")}); {
				case len(links) == MaxEntries:
					x.fail(errManySheets)
				case len(link.name)+len(link.id) > maxName:
					x.fail(errors.New("a sheet's name is too long"))
				case link.id != "" || x.attribute("state") != "veryHidden": // an old macro module is listed so, and has no part
					links = append(links, link)
				}
			}
		}
	})
	return links, err
}

// readPads ignores most number formats, which may hide the seconds of a time or round an amount.
// It keeps those like 000000, which are how 12 is the id 000012.
func (b *workbook) readPads(styles string) error {
	digits := map[int]uint8{}
	var formats []int // by style
	err := b.readPart(styles, func(x *xmlReader) {
		if !x.is("numFmts") && !x.is("cellXfs") {
			return
		}
		for x.child(2) {
			format, _ := strconv.Atoi(x.attribute("numFmtId")) // with none, it is General
			if x.is("xf") {
				formats = append(formats, format)
			} else if code := x.attribute("formatCode"); padsWithZeros(code) {
				digits[format] = uint8(len(code))
			}
			if len(formats)+len(digits) > maxStyles {
				x.fail(errManyStyles)
			}
		}
	})
	for _, format := range formats {
		b.pads = append(b.pads, digits[format])
	}
	return err
}

// padsWithZeros knows a number format such as 000000.
func padsWithZeros(code string) bool {
	return len(code) > 1 && len(code) <= MaxID && strings.Trim(code, "0") == ""
}
