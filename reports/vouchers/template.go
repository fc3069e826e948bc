package vouchers

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/internal/base/text"
)

// template is a ledger's import workbook: a header, and rows to fill in below it.
type template struct {
	file    *excelize.File
	sheet   string
	columns map[int]*field // by index
	headers []string       // as the last row of the header has them
	first   int            // the first row to fill in, from one
	samples int            // the rows that it came with
}

var kingdeeHeaders = strings.Fields(`日期 凭证字 凭证号 附件数 分录序号 摘要 科目代码 科目名称 借方金额 贷方金额 客户 供应商 职员 项目 部门 存货
	自定义辅助核算类别 自定义辅助核算编码 自定义辅助核算类别1 自定义辅助核算编码1 数量 单价 原币金额 币别 汇率`)

func kingdeeTemplate() (*template, error) {
	file := excelize.NewFile()
	if err := errors.Join(file.SetSheetRow("Sheet1", "A1", &kingdeeHeaders), file.SetSheetName("Sheet1", "凭证")); err != nil {
		return nil, err
	}
	return readTemplate(file)
}

func openTemplate(path string) (*template, error) {
	const limit = 32 << 20
	file, err := excelize.OpenFile(path, excelize.Options{UnzipSizeLimit: limit})
	if err != nil {
		return nil, fmt.Errorf("%s: %w; a template is an .xlsx workbook of up to 32 MiB, so save it as one", path, err)
	}
	t, err := readTemplate(file)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	return t, nil
}

// readTemplate takes the row, of any sheet, that names the most fields. The next is part of the header if it names some too.
func readTemplate(file *excelize.File) (*template, error) {
	const headerWithin, fewest = 30, 3
	t := &template{file: file}
	for _, sheet := range file.GetSheetList() {
		rows, err := file.GetRows(sheet)
		if err != nil {
			return nil, err
		}
		for i, row := range rows[:min(len(rows), headerWithin)] {
			columns := fieldsOf(row)
			if len(columns) <= len(t.columns) {
				continue
			}
			t.sheet, t.columns, t.headers, t.first = sheet, columns, row, i+2
			if i+1 < len(rows) && len(fieldsOf(rows[i+1])) >= fewest {
				for column, f := range fieldsOf(rows[i+1]) {
					columns[column] = cmp.Or(columns[column], f)
				}
				t.headers, t.first = rows[i+1], i+3
			}
			t.samples = len(rows) + 1 - t.first
		}
	}
	var errs []error
	for i := range fields {
		if f := &fields[i]; f.needed && !t.has(f.name) {
			errs = append(errs, fmt.Errorf("the template has no column for the %s; head one with %s", f.name, strings.Join(f.headers[:2], " or ")))
		}
	}
	return t, errors.Join(errs...)
}

func (t *template) has(name string) bool {
	for _, f := range t.columns {
		if f.name == name {
			return true
		}
	}
	return false
}

func (o *Options) writeTemplate(w io.Writer, all []voucher) (notes []string, err error) {
	var t *template
	if o.Template == "" {
		t, err = kingdeeTemplate()
	} else {
		t, err = openTemplate(o.Template)
	}
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.file.Close()) }()
	for row := t.first + t.samples - 1; row >= t.first; row-- { // the ledger would import them
		if err := t.file.RemoveRow(t.sheet, row); err != nil {
			return nil, err
		}
	}
	if t.samples > 0 {
		notes = append(notes, text.SamplesRemoved.In(o.language(), t.samples))
	}
	if left := t.requiredAndUnknown(); left != nil {
		notes = append(notes, text.ColumnsLeftEmpty.In(o.language(), strings.Join(left, text.ListComma.In(o.language()))))
	}
	if err := t.fill(all, o.Chart); err != nil {
		return nil, err
	}
	return notes, t.file.Write(w)
}

// requiredAndUnknown gives the headers that the template marks with a star, and that only the user can fill in.
func (t *template) requiredAndUnknown() (headers []string) {
	for column, header := range t.headers {
		if t.columns[column] == nil && strings.HasPrefix(header, "*") && !strings.HasPrefix(header, "*Split") {
			headers = append(headers, oneLine(header))
		}
	}
	return headers
}

func (t *template) fill(all []voucher, chart *Chart) error {
	row, headOnce, columns := t.first, t.has(billHead), slices.Sorted(maps.Keys(t.columns))
	for n := range all {
		for i := range all[n].lines {
			at := place{chart: chart, voucher: &all[n], line: &all[n].lines[i], serial: n + 1, lineNumber: i + 1, row: row - t.first + 1}
			for _, column := range columns {
				f := t.columns[column]
				if f.ofHead && headOnce && i > 0 {
					continue
				}
				name, _ := excelize.CoordinatesToCellName(column+1, row) // setting the cell reports one that cannot be
				if err := f.value(at).set(t.file, t.sheet, name); err != nil {
					return err
				}
			}
			row++
		}
	}
	return nil
}
