package files_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
	"github.com/reconctl/reconctl/reports"
)

// Read an export with a mapping, reconcile it with a bill, and write the workbook.
func ExampleRun() {
	out, err := os.MkdirTemp("", "reconctl")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out) //nolint:errcheck // an example

	day, _ := reconcile.ParseDay("2026-03-14")
	result, err := files.Run(context.Background(), files.Job{
		Engine:     reconcile.Options{Day: day, Zone: time.FixedZone("CST", 8*60*60)},
		Orders:     []string{"testdata/export.csv"},
		Mapping:    "testdata/shop.toml",
		Statements: []string{"testdata/wechat.csv"},
		CarryDir:   filepath.Join(out, "carry"),
		Report:     filepath.Join(out, "report.xlsx"),
		Language:   reports.Chinese,
	})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, finding := range result.Findings {
		fmt.Println(finding.Kind, finding.OrderID, finding.Amount)
	}
	// Output: AMOUNT_MISMATCH SO2 1500
}
