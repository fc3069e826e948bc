package nightly

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// FetchBills downloads a day's bills into a folder for each account, and says what became of each. One that fails does not
// stop the others. Only a trade bill's failure is an error, since a merchant may not be allowed the fund flow at all.
func FetchBills(ctx context.Context, accounts []runs.Account, day reconcile.Day, folder string, log io.Writer) error {
	var errs []error
	for _, account := range accounts {
		for _, kind := range []channels.BillKind{channels.BillTrade, channels.BillFunds} {
			bill, content, err := runs.Download(ctx, account, kind, day)
			switch {
			case err == nil:
				path := filepath.Join(folder, account.Name, bill.Name)
				if err := writeBill(path, content); err != nil {
					return err
				}
				fmt.Fprintf(log, "Wrote %s. Rows: %d.\n", path, bill.Rows)
			case kind == channels.BillFunds:
				fmt.Fprintf(log, "%s has no fund-flow bill: %v\n", account.Name, err)
			case errors.Is(err, channels.ErrNoTrades):
				fmt.Fprintf(log, "%s says that it had no trades on %s. Reconcile with --no-trades %[1]s.\n", account.Name, day)
			default:
				errs = append(errs, fmt.Errorf("%s: %w", account.Name, err))
			}
		}
	}
	return errors.Join(errs...)
}

func writeBill(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}
