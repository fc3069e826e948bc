package reports

import (
	"encoding/csv"
	"io"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/internal/base/money"
)

type csvBook struct {
	out  *csv.Writer
	zone *time.Location
}

func newCSVBook(w io.Writer, fields []bookField, zone *time.Location) (*csvBook, error) {
	header := make([]string, len(fields))
	for i, field := range fields {
		header[i] = field.name
	}
	b := &csvBook{csv.NewWriter(w), zone}
	return b, b.out.Write(header)
}

func (b *csvBook) write(columns []bookColumn, rows int) error {
	cells := make([]string, len(columns))
	for row := range rows {
		for i, column := range columns {
			cells[i] = b.cell(column, row)
		}
		if err := b.out.Write(cells); err != nil {
			return err
		}
	}
	return nil
}

func (b *csvBook) cell(column bookColumn, row int) string {
	switch column.kind {
	case quantityType:
		return strconv.FormatInt(column.numbers[row], 10)
	case amountType:
		return money.Format(column.numbers[row], column.text(row))
	case timeType:
		if column.numbers[row] == 0 {
			return ""
		}
		return time.Unix(column.numbers[row], 0).In(b.zone).Format(time.RFC3339)
	}
	return Inert(column.text(row))
}

func (b *csvBook) close() error {
	b.out.Flush()
	return b.out.Error()
}
