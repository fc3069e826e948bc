package table

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

// Many sites send a web page, or the XML of Excel 2003, under the name .xls.
var (
	markupStart     = regexp.MustCompile(`(?is)^[^\pL\d<]*<(.*<)?(!doctype html|html|head|meta|style|body|table|(\w+:)?workbook|\?mso-application)\b`)
	xmlSpreadsheet  = regexp.MustCompile(`<(\w+:)?Workbook\b`)
	declaredCharset = regexp.MustCompile(`(?i)(?:charset|encoding)\s*=\s*["']?([\w-]+)`)
)

// isMarkup looks past the zero bytes of UTF-16.
func isMarkup(start []byte) bool { return markupStart.Match(bytes.ReplaceAll(start, []byte{0}, nil)) }

func (f *File) addMarkup(e *Entry) error {
	head, err := e.Head()
	if err != nil {
		return err
	}
	if declared := declaredCharset.FindSubmatch(head); declared != nil {
		if named, err := htmlindex.Get(string(declared[1])); err == nil && named != unicode.UTF8 && !bytes.HasPrefix(bytes.ToLower(declared[1]), []byte("utf")) {
			e.Legacy(named)
		}
	}
	stream, err := e.Text()
	if err != nil {
		return err
	}
	defer stream.Close() //nolint:errcheck // only read
	text, read := &io.LimitedReader{R: stream, N: MaxOldWorkbook}, readWebPage
	if xmlSpreadsheet.Match(head) {
		read = readXMLSheets
	}
	grids, err := read(text)
	switch {
	case text.N == 0:
		return e.tooLargeToHold()
	case err != nil:
		return e.damaged(err)
	case len(grids) > 0:
		return f.addGrids(e, grids, 0)
	}
	e.refusal = e.Fail("is a web page with no table in it, such as a login page", "log in, and download the file again")
	if e.Name == f.Name {
		return e.refusal
	}
	f.Entries = append(f.Entries, e)
	return nil
}

var errTooDeep = fmt.Errorf("its markup nests more than %d deep", MaxWorkbookDepth)

// webPage lays all of a page's tables into one sheet, as a spreadsheet does: the titles are often a table of their own.
type webPage struct {
	grid
	row, column int
	started     bool        // the row has a cell
	spannedTo   map[int]int // for a column, the last row that a cell above covers
	cell        *strings.Builder
	width       int // of the open cell
	tables      int // that are open
}

func readWebPage(text io.Reader) ([]*grid, error) {
	page, tokens, hidden := &webPage{spannedTo: map[int]int{}}, html.NewTokenizer(text), false
	for {
		var err error
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			switch {
			case !errors.Is(tokens.Err(), io.EOF):
				return nil, tokens.Err()
			case page.tables > 0:
				return nil, errors.New("a table never ends")
			case len(page.cells) == 0:
				return nil, nil
			}
			return []*grid{&page.grid}, nil
		case html.TextToken:
			if page.cell != nil && !hidden {
				page.cell.Write(tokens.Text())
			}
		case html.StartTagToken, html.SelfClosingTagToken, html.EndTagToken:
			tag := tokens.Token()
			hidden = kind == html.StartTagToken && (tag.Data == "script" || tag.Data == "style")
			err = page.take(tag)
		default:
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *webPage) take(tag html.Token) error {
	switch tag.Data {
	case "br", "p", "div":
		if p.cell != nil {
			p.cell.WriteByte(' ')
		}
		return nil
	case "table", "tr", "td", "th", "caption":
	default:
		return nil
	}
	if err := p.closeCell(); err != nil {
		return err
	}
	opens := tag.Type != html.EndTagToken
	if tag.Data == "td" || tag.Data == "th" {
		if opens {
			return p.openCell(tag.Attr)
		}
		return nil
	}
	if p.started {
		p.row, p.column, p.started = p.row+1, 0, false
	}
	switch {
	case tag.Data == "caption" && opens:
		return p.openCell(nil)
	case tag.Data == "table" && opens:
		if p.tables++; p.tables > MaxWorkbookDepth {
			return errTooDeep
		}
		clear(p.spannedTo)
	case tag.Data == "table":
		p.tables = max(0, p.tables-1)
		clear(p.spannedTo)
	}
	return nil
}

func (p *webPage) openCell(attributes []html.Attribute) error {
	const widestTall = 256 // bounds the work for one cell
	for p.spannedTo[p.column] > p.row {
		p.column++
	}
	p.cell, p.width, p.started = &strings.Builder{}, 1, true
	rows := 1
	for _, attribute := range attributes {
		count, _ := strconv.Atoi(strings.TrimSpace(attribute.Val)) // a browser takes anything else for 1
		switch attribute.Key {
		case "colspan":
			p.width = min(max(count, 1), maxSheetColumns)
		case "rowspan":
			rows = min(max(count, 1), maxSheetRows)
		}
	}
	for i := 0; rows > 1 && i < min(p.width, widestTall); i++ {
		p.spannedTo[p.column+i] = p.row + rows
	}
	p.span(p.row, p.column, rows)
	if p.column >= maxSheetColumns {
		return errOffSheet
	}
	return nil
}

func (p *webPage) closeCell() error {
	if p.cell == nil {
		return nil
	}
	err := p.set(p.row, p.column, strings.Join(strings.Fields(p.cell.String()), " "))
	p.cell, p.column = nil, p.column+p.width
	return err
}

// xmlSheets follows the elements of an Excel 2003 XML workbook.
type xmlSheets struct {
	grids              []*grid
	row, column, width int
	data               *strings.Builder // nil outside a cell's Data
	kind               string           // of the Data
	inComment          bool
}

func readXMLSheets(text io.Reader) ([]*grid, error) {
	decoder, sheets := xml.NewDecoder(text), &xmlSheets{}
	// The text is already decoded, and the programs that print these files leave an & bare.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	for depth := 0; depth <= MaxWorkbookDepth; {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			depth++
			sheets.start(token)
		case xml.EndElement:
			depth--
			err = sheets.end(token.Name.Local)
		case xml.CharData:
			if sheets.data != nil {
				sheets.data.Write(token)
			}
		}
		if errors.Is(err, io.EOF) {
			return sheets.grids, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, errTooDeep
}

func (s *xmlSheets) start(element xml.StartElement) {
	text := func(name string) string {
		for _, attribute := range element.Attr {
			if attribute.Name.Local == name {
				return attribute.Value
			}
		}
		return ""
	}
	number := func(name string) int {
		value, _ := strconv.Atoi(text(name)) // zero if it is absent
		return min(max(value, 0), maxSheetRows+1)
	}
	switch name := element.Name.Local; {
	case name == "Worksheet":
		s.grids, s.row = append(s.grids, &grid{name: text("Name")}), -1
	case len(s.grids) == 0:
	case name == "Row":
		s.row, s.column, s.width = cmp.Or(number("Index"), s.row+2)-1, 0, 0
	case name == "Cell":
		s.column, s.width = cmp.Or(number("Index"), s.column+s.width+1)-1, 1+number("MergeAcross")
		s.grids[len(s.grids)-1].span(s.row, s.column, 1+number("MergeDown"))
	case name == "Comment":
		s.inComment = true
	case name == "Data" && !s.inComment:
		s.data, s.kind = &strings.Builder{}, text("Type")
	}
}

func (s *xmlSheets) end(name string) error {
	if s.inComment = s.inComment && name != "Comment"; name != "Data" || s.data == nil {
		return nil
	}
	text := s.data.String()
	if s.data = nil; s.kind == "Number" && strings.ContainsAny(text, ".eE") {
		if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
			text = shownNumber(value)
		}
	} else if s.kind == "DateTime" {
		// A time of day by itself is written on the day before the calendar starts.
		text = strings.TrimPrefix(strings.TrimSuffix(text, ".000"), "1899-12-31T")
	}
	return s.grids[len(s.grids)-1].set(s.row, s.column, text)
}
