package files

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/base/progress"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// checkOutputs refuses, before any work is done, outputs that could not be written or that would replace an input or each other.
// The carry file may replace the one that it follows.
func (r *run) checkOutputs() error {
	given := slices.Concat(r.Orders, r.TopUps, r.Items, r.Refunds, r.Stock, r.Decisions, r.Numbers)
	for _, statement := range r.Statements {
		_, path := splitAccount(statement)
		given = append(given, path)
	}
	if err := r.VoucherOptions.Check(); err != nil {
		return err
	}
	taken := []string{r.Mapping, r.VoucherOptions.Template}
	for _, path := range given {
		files, _ := statements.List(path) // opening them reports what cannot be listed
		taken = append(taken, files...)
	}
	for _, path := range []string{r.CarryOut, r.Report, r.Findings, r.Matched, r.Vouchers} {
		if path != "" {
			if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
				return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
			}
			switch earlier, err := os.Stat(path); {
			case err == nil && earlier.IsDir():
				return fmt.Errorf("cannot write %s: it is a folder; give a file's name", path)
			case err == nil && !earlier.Mode().IsRegular(): // a device is written to, not replaced
			case slices.ContainsFunc(taken, func(other string) bool { return other != "" && sameFile(path, other) }):
				return fmt.Errorf("cannot write %s: this run already reads or writes that file; choose another name", path)
			}
		}
		taken = append(taken, path, r.CarryIn)
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	if errFirst == nil && errSecond == nil {
		return os.SameFile(first, second)
	}
	a, errFirst = filepath.Abs(a)
	b, errSecond = filepath.Abs(b)
	return errFirst == nil && errSecond == nil && a == b
}

// writeOutputs replaces the outputs together, once all are written. The carry goes last: if it is there, so are the others.
func (r *run) writeOutputs(ctx context.Context, result *reconcile.Result) error {
	type output struct {
		path string
		fill func(io.Writer) error
	}
	var notes []string
	outputs := []output{
		{r.Vouchers, func(w io.Writer) (err error) {
			r.VoucherOptions.Language = r.Language
			notes, err = vouchers.Write(w, vouchers.Book(result), r.VoucherOptions)
			return err
		}},
		{r.Matched, r.matches.Write},
		{r.Report, func(w io.Writer) error {
			return reports.WriteWorkbook(ctx, w, result, reports.WorkbookOptions{
				Language: r.Language, Company: r.Company, FindingsFile: r.Findings, WalletsAtStart: r.StoredValue.Opening, Wallets: r.StoredValue.Closing,
			})
		}},
		{r.Findings, func(w io.Writer) error { return reports.WriteFindings(w, result) }},
	}
	if r.folder != nil {
		if err := r.folder.record(result); err != nil {
			return err
		}
		outputs = append(outputs, output{r.folder.indexPath(), r.folder.writeIndex})
	}
	var batch atomicfile.Batch
	defer batch.Discard()
	for _, output := range append(outputs, output{r.CarryOut, result.Carry.Write}) {
		if output.path == "" {
			continue
		}
		if err := batch.Add(output.path, stoppable(ctx, output.fill)); err != nil {
			return err
		}
	}
	if r.Cluster != nil {
		if err := r.publishDays(ctx, result); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := batch.Commit(); err != nil {
		return err
	}
	if r.Notes != nil {
		r.Notes(notes)
	}
	return nil
}

// stoppable lets an interrupt end the writing of a long file.
func stoppable(ctx context.Context, fill func(io.Writer) error) func(io.Writer) error {
	return func(w io.Writer) error { return fill(progress.Stoppable(ctx, w)) }
}
