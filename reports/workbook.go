package reports

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

// WorkbookOptions says how to write a workbook, and what it shows besides the result.
type WorkbookOptions struct {
	Language Language
	Company  string
	// FindingsFile names the CSV of all the new findings, to which a list that is too long points.
	FindingsFile string
	Tickets      []Ticket // unless nil, they get a sheet
	// Wallets is what is owed to wallet customers at the end, and WalletsAtStart before the first day. Nil means not known.
	Wallets, WalletsAtStart []Balance
}

func (o *WorkbookOptions) storedValue() StoredValue { return StoredValue{o.WalletsAtStart, o.Wallets} }

// A Balance is a sum in one currency, in minor units.
type Balance struct {
	Currency string
	Amount   int64
}

// WriteWorkbook writes the result as an Excel workbook. Its lists are as [reconcile.Result.Abridged] gives them.
func WriteWorkbook(ctx context.Context, w io.Writer, result *reconcile.Result, options WorkbookOptions) error {
	return writeWorkbook(ctx, w, result, options, excelize.TotalRows-1)
}

func writeWorkbook(ctx context.Context, out io.Writer, result *reconcile.Result, options WorkbookOptions, rowsPerSheet int) error {
	w := &workbook{interrupted: ctx.Err, Language: options.Language, result: result.Abridged(), file: excelize.NewFile(), styles: map[style]int{}, rowsPerSheet: rowsPerSheet}
	w.short, w.fullList = unlisted(w.result), options.fullList()
	w.note(w.file.SetDocProps(&excelize.DocProperties{Title: w.title(), Creator: "reconctl"}))
	w.note(w.file.SetDefaultFont(latinFont)) // its digits are the unit of column widths
	w.addSummary(options)
	w.addBalances(options.storedValue())
	w.addTakings()
	w.addBridge()
	w.addFindings()
	w.addWaiting()
	w.addCleared()
	w.addOpen(options.Tickets == nil) // the service takes its decisions from the tickets
	w.addDecided()
	if options.Tickets != nil {
		w.addTickets(options.Tickets)
	}
	w.addStock()
	w.addSettlement()
	w.addRates()
	w.addInputs()
	w.addSettings()
	w.addChartData()
	for _, name := range w.hidden {
		w.note(w.file.SetSheetVisible(name, false))
	}
	if w.err == nil {
		w.note(w.file.Write(out))
	}
	return errors.Join(w.err, w.file.Close())
}

type workbook struct {
	Language
	result       *reconcile.Result
	short        []shortSheet
	fullList     string // where the rows are that those leave out
	file         *excelize.File
	styles       map[style]int
	rowsPerSheet int
	interrupted  func() error
	sheets       int
	hidden       []string // the sheets with nothing for a person: a program still finds them, and they are not printed
	err          error    // the first
}

func (w *workbook) note(err error) { w.err = cmp.Or(w.err, err) }

func (w *workbook) title() string {
	return w.say(text.ReconciliationReport) + "  " + w.days(w.result.From, w.result.To)
}

// A sheet takes its rows from top to bottom.
type sheet struct {
	*workbook
	name   string
	stream *excelize.StreamWriter // nil after an error
	widths []float64
	rows   int
}

// The ways in which a sheet lies on the paper.
const portrait, landscape = "portrait", "landscape"

// startSheet adds a sheet that prints on A4, one page wide, and scrolls under its frozen panes if it has any.
func (w *workbook) startSheet(name string, widths []float64, frozen *excelize.Panes, orientation string) *sheet {
	if w.sheets++; w.sheets == 1 {
		w.note(w.file.SetSheetName(w.file.GetSheetName(0), name))
	} else {
		_, err := w.file.NewSheet(name)
		w.note(err)
	}
	// A streamed sheet would claim to be one cell large, and some readers believe that.
	w.note(w.file.SetSheetDimension(name, ""))
	w.note(w.file.SetSheetProps(name, &excelize.SheetPropsOptions{FitToPage: new(true)}))
	w.note(w.file.SetSheetView(name, 0, &excelize.ViewOptions{ShowGridLines: new(false)}))
	const a4 = 9
	w.note(w.file.SetPageLayout(name, &excelize.PageLayoutOptions{Size: new(a4), Orientation: &orientation, FitToWidth: new(1), FitToHeight: new(0)}))
	w.note(w.file.SetPageMargins(name, &excelize.PageLayoutMarginsOptions{Left: new(0.4), Right: new(0.4), Top: new(0.5), Bottom: new(0.6), Footer: new(0.3)}))
	w.note(w.file.SetHeaderFooter(name, &excelize.HeaderFooterOptions{OddFooter: "&L" + w.title() + "&C&A&R&P / &N"}))
	s := &sheet{workbook: w, name: name, widths: widths}
	stream, err := w.file.NewStreamWriter(name)
	if w.note(err); err != nil {
		return s
	}
	s.stream = stream
	for i, width := range slices.Backward(widths) { // each is put before those already set, and Excel wants them in order
		w.note(stream.SetColWidth(i+1, i+1, width))
	}
	if frozen != nil {
		w.note(stream.SetPanes(frozen))
	}
	return s
}

// addRow writes the next row. Without a height, the spreadsheet fits it to its content.
func (s *sheet) addRow(height float64, cells ...cell) {
	if s.rows++; s.err != nil {
		return
	}
	values := make([]any, len(cells))
	for i, c := range cells {
		values[i] = s.excelCell(c)
	}
	s.note(s.stream.SetRow(cellName(1, s.rows), values, excelize.RowOpts{Height: min(height, excelize.MaxRowHeight)}))
}

func (s *sheet) finish() {
	if s.err == nil {
		s.note(s.stream.Flush())
	}
}

// reference names a range of the sheet, for a chart or a defined name.
func (s *sheet) reference(firstColumn, firstRow, lastColumn, lastRow int) string {
	return fmt.Sprintf("'%s'!$%s$%d:$%s$%d", s.name, columnName(firstColumn), firstRow, columnName(lastColumn), lastRow)
}

func columnName(column int) string {
	name, _ := excelize.ColumnNumberToName(column) // an impossible column gives no name, which the caller's use of it reports
	return name
}

func cellName(column, row int) string { return fmt.Sprint(columnName(column), row) }

// A column of a table takes its cell from each row.
type column[Row any] struct {
	heading text.Phrase
	cell    func(*Row) cell
}

// A listing is a sheet that is one table: a frozen, filterable header, and a row for each item.
type listing[Row any] struct {
	name    text.Phrase
	columns []column[Row]
	rows    []Row
	choices map[text.Phrase][]string // the drop-down lists of columns, by heading
	pinned  int                      // columns that stay in view
	printed int                      // columns that go on paper, where all would be too small to read; zero means all
}

// Sizes in points for heights, and in digits for widths.
const (
	rowHeight     = 18
	lineHeight    = 14.5
	headingHeight = 22
	proseWidth    = 36
	maxWidth      = 100
	measuredRows  = 2000 // how many rows, spread over the table, decide the widths
)

// addTo writes the table, continuing on further sheets past the row limit.
func (t listing[Row]) addTo(w *workbook) {
	headings, widths := t.measure(w)
	for part, rows := 1, t.rows; part == 1 || len(rows) > 0; part++ {
		name := w.say(t.name)
		if part > 1 {
			name = fmt.Sprintf("%s (%d)", name, part)
		}
		n := min(len(rows), w.rowsPerSheet)
		s := w.startSheet(name, widths, frozenPanes(t.pinned), landscape)
		s.addRow(headingHeight, headings...)
		cells := make([]cell, len(t.columns))
		for i := range rows[:n] {
			if w.note(w.interrupted()); w.err != nil {
				return
			}
			for c, column := range t.columns {
				cells[c] = column.cell(&rows[i])
			}
			s.addRow(fittingHeight(cells, widths), cells...)
		}
		if n == 0 {
			s.addRow(rowHeight, textCell(w.say(text.NoRows)).as(roleNote))
			w.hidden = append(w.hidden, name)
		}
		for c, column := range t.columns {
			if choices := t.choices[column.heading]; choices != nil && n > 0 {
				s.addDropDown(c+1, choices)
			}
		}
		s.finishListing(len(t.columns), cmp.Or(t.printed, len(t.columns)), w.leftOutOf(t.name))
		rows = rows[n:]
	}
}

func (t listing[Row]) measure(w *workbook) (headings []cell, widths []float64) {
	const filterButton, margin = 4, 2
	for _, column := range t.columns {
		heading := textCell(w.say(column.heading)).as(roleFilterHeading)
		width := heading.width() + filterButton
		for i := 0; i < len(t.rows); i += 1 + len(t.rows)/measuredRows {
			c, limit := column.cell(&t.rows[i]), float64(maxWidth)
			if c.format == formatProse {
				limit = proseWidth
			}
			needed := c.width() + margin
			if c.isFigure() {
				heading.right = true
				if len(t.rows) >= measuredRows {
					needed += margin // a figure that does not fit shows as ####, and a longer one may be in a row not measured
				}
			}
			width = max(width, min(needed, limit))
		}
		headings, widths = append(headings, heading), append(widths, math.Ceil(width))
	}
	return headings, widths
}

// fittingHeight makes room for wrapped text, which phones and previews do not do themselves.
func fittingHeight(cells []cell, widths []float64) float64 {
	lines := 1
	for i, c := range cells {
		if c.format == formatProse {
			lines = max(lines, c.lines(widths[i]))
		}
	}
	return rowHeight + lineHeight*float64(lines-1)
}

func frozenPanes(columns int) *excelize.Panes {
	panes := &excelize.Panes{Freeze: true, XSplit: columns, YSplit: 1, TopLeftCell: cellName(columns+1, 2), ActivePane: "bottomLeft"}
	if columns > 0 {
		panes.ActivePane = "bottomRight"
	}
	return panes
}

// addDropDown offers the choices in every row of a column, and refuses anything else.
func (s *sheet) addDropDown(column int, choices []string) {
	list := excelize.NewDataValidation(true)
	list.SetSqref(cellName(column, 2) + ":" + cellName(column, s.rows))
	s.note(list.SetDropList(choices))
	list.SetError(excelize.DataValidationErrorStyleStop, s.say(text.ChooseFromList), s.list(choices))
	s.note(s.file.AddDataValidation(s.name, list))
}

func (s *sheet) finishListing(columns, printed int, note string) {
	whole := "A1:" + cellName(columns, s.rows)
	if note != "" {
		s.addRow(rowHeight) // so that a filter or a sort leaves the note where it is
		s.addBanner(printed, rowHeight, proseCell(note).toned(toneCaution))
	}
	s.note(s.file.AutoFilter(s.name, whole, nil))
	// Ids are text on purpose, and need no green flag that offers to ruin them.
	s.note(s.file.AddIgnoredErrors(s.name, whole, excelize.IgnoredErrorsNumberStoredAsText))
	s.note(s.file.SetDefinedName(&excelize.DefinedName{Name: "_xlnm.Print_Titles", RefersTo: "'" + s.name + "'!$1:$1", Scope: s.name}))
	s.note(s.file.SetDefinedName(&excelize.DefinedName{Name: "_xlnm.Print_Area", RefersTo: s.reference(1, 1, printed, s.rows), Scope: s.name}))
	s.finish()
}
