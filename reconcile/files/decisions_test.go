package files

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reports"
)

// fillIn types the values under the headings, in the rows from first to last of a sheet.
func fillIn(t *testing.T, path, sheet string, first, last int, values map[string]string) {
	t.Helper()
	book, err := excelize.OpenFile(path)
	must(t, err)
	rows, err := book.GetRows(sheet)
	must(t, err)
	for heading, value := range values {
		for row := first; row <= last; row++ {
			cell, err := excelize.CoordinatesToCellName(slices.Index(rows[0], heading)+1, row)
			must(t, err)
			must(t, book.SetCellStr(sheet, cell, value))
		}
	}
	must(t, book.Save())
	must(t, book.Close())
}

func TestTheWorkbookCanBeGivenBack(t *testing.T) {
	folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{Seed: 1, Orders: 60, Faults: 25})
	must(t, err)
	for language, form := range map[reports.Language]struct {
		sheet, decision string
		values          map[string]string
	}{
		reports.English: {"Open by age", "Decision", map[string]string{"Decision": "Write off", "Reason": "Looked up", "By": "Lina"}},
		reports.Chinese: {"未结差异账龄", "处理决定", map[string]string{"处理决定": "确认无误", "理由": "已核实", "处理人": "出纳"}},
	} {
		t.Run(string(language), func(t *testing.T) {
			job, folder := jobFor(t, folders[0]), t.TempDir()
			job.Language = language
			again := func(report string) (open, decided int) {
				if job.Report != "" {
					job.Decisions = []string{job.Report}
				}
				job.Report = filepath.Join(folder, report)
				result, err := Run(t.Context(), job)
				must(t, err)
				return len(result.Open), len(result.Decided)
			}
			all, _ := again("first.xlsx")
			fillIn(t, job.Report, form.sheet, 2, 4, form.values)
			if open, decided := again("second.xlsx"); open != all-3 || decided != 3 {
				t.Fatalf("of %d, %d are open and %d decided", all, open, decided)
			}
			// The second workbook alone holds the first three decisions too.
			fillIn(t, job.Report, form.sheet, 2, all-2, form.values)
			if open, decided := again("third.xlsx"); open != 0 || decided != all {
				t.Fatalf("of %d, %d are open and %d decided", all, open, decided)
			}

			fillIn(t, job.Decisions[0], form.sheet, 3, 3, map[string]string{form.decision: "later"})
			if _, err := Run(t.Context(), job); err == nil || !strings.Contains(err.Error(), form.sheet+":3: ") {
				t.Errorf("got %v, want the row named", err)
			}
		})
	}
}
