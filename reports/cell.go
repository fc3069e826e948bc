package reports

import (
	"cmp"
	"math"
	"strings"
	"time"

	pretty "github.com/jedib0t/go-pretty/v6/text"
	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/reconcile"
)

// A cell is a typed value with its look. None can hold a formula.
type cell struct {
	style
	text   string
	number int64
	time   time.Time
}

type style struct {
	format format
	places int // of an amount
	role   role
	tone   tone
	right  bool // a heading above figures
}

type format int

const (
	formatText format = iota
	formatProse
	formatCount
	formatAmount
	formatRate
	formatDate
	formatTime
)

type role int

const (
	roleBody    role = iota
	roleOpening      // a total that starts a group of rows
	roleTotal
	roleIndented
	roleHeading
	roleFilterHeading
	roleTitle
	roleHeadline
	roleVerdict
	roleSignature
	roleSection
	roleNote
	roleInput // for a person to fill in
)

type tone int

const (
	tonePlain tone = iota
	toneGood
	toneCaution
	toneBad
)

const (
	latinFont   = "Arial"
	chineseFont = "Microsoft YaHei"
	inkColour   = "1F3864"
	chartColour = "2F5597"
)

var toneColours = [...]struct{ font, fill string }{
	toneGood: {"1E6B34", "E2F0D9"}, toneCaution: {"7F6000", "FFF2CC"}, toneBad: {"9C0006", "FBE0DD"},
}

// exactInExcel bounds the integers that fit a spreadsheet's 15 significant digits.
const exactInExcel = 1e15

func textCell(s string) cell  { return cell{text: s} }
func proseCell(s string) cell { return cell{style: style{format: formatProse}, text: s} }
func countCell(n int64) cell  { return cell{style: style{format: formatCount}, number: n} }

func rightCell(s string) cell { return cell{style: style{right: true}, text: s} }

func rateCell(rate reconcile.Rate, known bool) cell {
	if !known {
		return cell{}
	}
	return cell{style: style{format: formatRate, places: 6}, number: int64(rate)}
}

// amountCell is empty where there is no currency, and so no money.
func amountCell(minor int64, currency string) cell {
	if currency == "" {
		return cell{}
	}
	if minor <= -exactInExcel || minor >= exactInExcel {
		return rightCell(groupedMoney(minor, currency))
	}
	return cell{style: style{format: formatAmount, places: placesOf(currency)}, number: minor}
}

func placesOf(currency string) int {
	if places, known := money.Digits(currency); known {
		return places
	}
	return 2
}

func dayCell(day reconcile.Day) cell {
	if day == 0 {
		return cell{}
	}
	return cell{style: style{format: formatDate}, time: day.Start(time.UTC)}
}

func timeCell(at time.Time) cell {
	if at.IsZero() {
		return cell{}
	}
	return cell{style: style{format: formatTime}, time: at}
}

func (c cell) as(r role) cell {
	c.role = r
	return c
}

func (c cell) toned(t tone) cell {
	c.tone = t
	return c
}

func (s style) isFigure() bool {
	return s.format == formatCount || s.format == formatAmount || s.format == formatRate
}

// width is how many digits' room the cell needs. A Chinese character takes two, capitals run wide and small letters narrow.
func (c cell) width() float64 {
	if c.role == roleInput { // room to type; a long key that is there already need not fit
		if c.format == formatProse {
			return 24
		}
		return min(max(10, textCell(c.text).width()), 24)
	}
	switch c.format {
	case formatCount:
		return float64(len(grouped(c.number)))
	case formatAmount:
		return float64(len(grouped(c.number)) + 2)
	case formatDate:
		return float64(len(time.DateOnly))
	case formatTime:
		return float64(len(time.DateTime) - 1)
	}
	var widest float64
	for line := range strings.Lines(c.text) {
		width := float64(pretty.StringWidthWithoutEscSequences(line))
		for _, r := range line {
			switch {
			case 'A' <= r && r <= 'Z':
				width += 0.25
			case 'a' <= r && r <= 'z' || r == ' ':
				width -= 0.15
			}
		}
		widest = max(widest, width)
	}
	if c.role == roleOpening || c.role == roleTotal {
		return widest * 1.1 // bold
	}
	return widest
}

// lines estimates how many lines the text wraps to in a column, allowing for words that do not fit a line's end.
func (c cell) lines(columnWidth float64) int {
	lines := 0
	for line := range strings.Lines(c.text) {
		lines += int(math.Ceil(textCell(line).width() / (columnWidth - 2)))
	}
	return lines
}

func (w *workbook) excelCell(c cell) excelize.Cell {
	out := excelize.Cell{StyleID: w.styleID(c.style)}
	switch c.format {
	case formatCount:
		out.Value = c.number
	case formatAmount, formatRate:
		// A spreadsheet has only floats. Within 15 digits, this one prints back as exactly the decimal.
		out.Value = float64(c.number) / math.Pow10(c.places)
	case formatDate, formatTime:
		out.Value = c.time
	case formatText, formatProse:
		if c.text != "" {
			out.Value = c.text
		}
	}
	return out
}

func (w *workbook) styleID(s style) int {
	id, ok := w.styles[s]
	if !ok {
		var err error
		id, err = w.file.NewStyle(s.excelStyle(w.fontFamily()))
		w.note(err)
		w.styles[s] = id
	}
	return id
}

func (w *workbook) fontFamily() string {
	if w.Language == Chinese {
		return chineseFont
	}
	return latinFont
}

func (s style) numberFormat() string {
	const rightMargin = "_8" // the room of one digit; LibreOffice loses an indent on the right
	switch s.format {
	case formatText:
		return "@"
	case formatCount:
		return "#,##0" + rightMargin
	case formatAmount:
		return strings.TrimSuffix("#,##0."+strings.Repeat("0", s.places), ".") + rightMargin
	case formatRate:
		return "0.00%" + rightMargin
	case formatDate:
		return "yyyy-mm-dd"
	case formatTime:
		return "yyyy-mm-dd hh:mm:ss"
	}
	return "General"
}

func (s style) excelStyle(fontFamily string) *excelize.Style {
	numberFormat := s.numberFormat()
	font := &excelize.Font{Family: fontFamily, Size: 10, Color: "222222"}
	out := &excelize.Style{
		Font: font, CustomNumFmt: &numberFormat,
		Alignment: &excelize.Alignment{Horizontal: "left", Indent: 1, Vertical: "center", WrapText: s.format == formatProse},
		Border:    []excelize.Border{{Type: "bottom", Color: "D9D9D9", Style: 1}},
	}
	switch {
	case s.isFigure():
		out.Alignment.Horizontal, out.Alignment.Indent = "right", 0
	case s.right && s.role == roleFilterHeading:
		out.Alignment.Horizontal, out.Alignment.Indent = "right", 2 // clear of the filter's button
	case s.right:
		out.Alignment.Horizontal = "right"
	}
	fill := ""
	switch s.role {
	case roleBody:
	case roleOpening:
		font.Bold = true
		out.Border = append(out.Border, excelize.Border{Type: "top", Color: inkColour, Style: 2})
	case roleTotal:
		font.Bold, fill = true, "E9EEF7"
	case roleIndented:
		out.Alignment.Indent = 3
	case roleHeading, roleFilterHeading:
		font.Bold, font.Color, fill = true, "FFFFFF", inkColour
	case roleTitle:
		font.Bold, font.Size, font.Color, out.Border = true, 18, inkColour, nil
	case roleHeadline:
		font.Bold, font.Size, font.Color, fill = true, 13, inkColour, "E9EEF7"
		out.Alignment.ShrinkToFit = true
	case roleSignature:
		out.Border, out.Alignment.Vertical = nil, "bottom"
	case roleVerdict:
		font.Bold, font.Size, out.Border = true, 13, nil
	case roleSection:
		font.Bold, font.Size, font.Color, out.Border, out.Alignment.Vertical = true, 12, inkColour, nil, "bottom"
	case roleInput:
		fill = "FFFBE6"
		out.Border = append(out.Border, excelize.Border{Type: "left", Color: "D9D9D9", Style: 1}, excelize.Border{Type: "right", Color: "D9D9D9", Style: 1})
	case roleNote:
		font.Color, out.Border = "595959", nil
	}
	font.Color = cmp.Or(toneColours[s.tone].font, font.Color)
	if fill = cmp.Or(toneColours[s.tone].fill, fill); fill != "" {
		out.Fill = solid(fill)
	}
	return out
}

func solid(colour string) excelize.Fill {
	return excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{colour}}
}
