package books

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/table"
)

var (
	topUpsName      = regexp.MustCompile(`(?i)充值|top.?up|recharge`)
	spreadsheetName = regexp.MustCompile(`(?i)\.(xls[xbm]?|ods|et|numbers|csv|tsv|parquet)$`)
)

// findParts picks the sheets, or the members of an archive, that hold the table. Several are one table in parts.
func (f *File) findParts(kind Kind, mapping *Mapping) error {
	entries, err := mapping.section(kind).entries(f.File)
	if err != nil {
		return err
	}
	var nearest *part
	var headless []*table.Entry
	for _, e := range entries {
		p, err := findPart(kind, e, mapping)
		switch {
		case err != nil:
			return err
		case p == nil:
			headless = append(headless, e)
		case len(entries) > 1 && fitsAnotherBetter(p, mapping):
			f.passOver(e, kind)
		case len(p.missing) == 0:
			f.parts = append(f.parts, p)
		default:
			if p.nearlyFits() {
				f.gaps = append(f.gaps, fmt.Sprintf("%s lacks the column %s and was not read", e.Name, p.missing[0].Column))
			} else {
				f.passOver(e, kind)
			}
			if nearest == nil || len(p.missing) < len(nearest.missing) {
				nearest = p
			}
		}
	}
	switch {
	case len(f.parts) == 0 && nearest != nil:
		return table.Join(nearest.missing)
	case len(f.parts) == 0:
		return entries[0].NoHeader(fmt.Sprintf("has no header that names the columns of %s", kind.Flag()),
			fmt.Sprintf("add a row with %s, or %s", requiredNames(kind), mappingAdvice(kind)))
	}
	for _, e := range headless {
		f.explainHeadless(e, kind)
	}
	for _, p := range f.parts[1:] {
		if !slices.Equal(p.table.Header.Keys, f.parts[0].table.Header.Keys) {
			return p.table.Fail(fmt.Sprintf("could hold the %s, and so could %s", kind.Flag(), f.parts[0].table.Name),
				fmt.Sprintf("name one as sheet under [%s] in a --mapping file", kind))
		}
		f.notes = append(f.notes, fmt.Sprintf("%s was read as a continuation of %s", p.table.Name, f.parts[0].table.Name))
	}
	return nil
}

func (f *File) passOver(e *table.Entry, kind Kind) {
	f.notes = append(f.notes, fmt.Sprintf("%s holds no %s and was not read", e.Name, kind.Flag()))
}

// explainHeadless tells a part of the table that cannot be read from a file that has nothing to do with it.
func (f *File) explainHeadless(e *table.Entry, kind Kind) {
	first := f.parts[0]
	field, _, _, _ := first.section.codeWords(kind)
	rows, _ := e.Table(func(row table.Header) int { // it fails for what is no text
		if first.meaning(first.cell(row.Line, field)) != "" && isNumber(first.cell(row.Line, first.summed())) && first.cell(row.Line, orderID) != "" {
			return 1
		}
		return 0
	})
	switch {
	case !e.IsText() && spreadsheetName.MatchString(e.Name):
		f.gaps = append(f.gaps, e.NoHeader("", "").Error())
	case rows != nil:
		f.gaps = append(f.gaps, fmt.Sprintf("%s has rows like those of %s but no header, and was not read", e.Name, first.table.Name))
	default:
		f.passOver(e, kind)
	}
}

// nearlyFits tells the table with a column or two missing from a summary that shares a few of its names.
func (p *part) nearlyFits() bool {
	return len(p.missing) == 1 || len(p.missing) < p.required && p.columns[orderID].Found()
}

// fitsAnotherBetter keeps a workbook's stock sheet, which has all the columns of items, from being read as items.
func fitsAnotherBetter(p *part, mapping *Mapping) bool {
	if p.saysTopUps() {
		return false
	}
	return slices.ContainsFunc(Kinds, func(kind Kind) bool {
		other, _ := findPart(kind, p.table.Entry, mapping) // the entry has been read once already
		switch {
		case other == nil || len(other.missing) > 0:
			return false
		case kind == TopUps: // whose columns any sheet of orders has too
			return other.saysTopUps()
		}
		return other.required > p.required || other.required == p.required && len(p.missing) > 0
	})
}

func (p *part) saysTopUps() bool {
	sheet := filepath.Base(p.table.Name)
	return p.kind == TopUps && (p.section.Sheet == sheet || topUpsName.MatchString(sheet+p.columns[orderID].Name+p.columns[amount].Name))
}
