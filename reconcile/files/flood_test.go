package files

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

func TestAWrongFeeRateIsSaidFirstAndOneRowOfTheWorkbookClosesIt(t *testing.T) {
	folders, err := fixtures.Generate(t.Context(), t.TempDir(), fixtures.Options{Seed: 1, Orders: 5000})
	must(t, err)
	job, folder := jobFor(t, folders[0]), t.TempDir()
	job.Engine.FeeRates, job.Engine.FeeTerms = map[string]reconcile.Rate{"wechat": 50_000, "alipay": 50_000}, nil
	job.Engine.Abridge, job.Engine.Memory = true, 1
	job.Report, job.Findings = filepath.Join(folder, "report.xlsx"), filepath.Join(folder, "all.csv")
	result, err := Run(t.Context(), job)
	must(t, err)
	defer func() { must(t, result.Close()) }()
	all := int(reconcile.Count(result.Tally().Findings))

	var printed bytes.Buffer
	var whole reconcile.Result
	must(t, reports.WriteJSON(&printed, result))
	must(t, json.Unmarshal(printed.Bytes(), &whole))
	written, err := os.ReadFile(job.Findings)
	must(t, err)
	if lines := bytes.Count(written, []byte("\n")) - 1; all <= reconcile.MaxListed || lines != all || len(whole.Findings) != all || len(whole.Open) != all {
		t.Errorf("of %d findings, the CSV has %d and the JSON %d", all, lines, len(whole.Findings))
	}

	book, err := excelize.OpenFile(job.Report)
	must(t, err)
	said, _ := book.GetCellValue("Summary", "A3")
	rows, err := book.GetRows("Open by age")
	must(t, errors.Join(err, book.Close()))
	for text, want := range map[string]string{
		said:                 "Most likely the fee rate",
		rows[1][3]:           "All " + reports.Grouped(int64(all)),
		rows[len(rows)-1][0]: reports.Grouped(int64(all-reconcile.MaxListed)) + " more are not. Every new finding is in " + job.Findings,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("the workbook says %q, without %q", text, want)
		}
	}

	// The second workbook lists only some of what was decided, and still decides it all.
	fillIn(t, job.Report, "Open by age", 2, 2, map[string]string{"Decision": "Accept", "Reason": "The rate was mistyped", "By": "Lina"})
	for _, next := range []string{"second.xlsx", "third.xlsx"} {
		job.Decisions, job.Report = []string{job.Report}, filepath.Join(folder, next)
		decided, err := Run(t.Context(), job)
		must(t, err)
		if tally := decided.Tally(); len(decided.Open) > 0 || tally.Decided != int64(all) {
			t.Errorf("%s: %d are open, and %d of %d decided", next, len(decided.Open), tally.Decided, all)
		}
		must(t, decided.Close())
	}
}
