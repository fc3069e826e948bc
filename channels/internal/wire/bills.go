package wire

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/internal/base/beijing"
)

// StartOfDay is midnight in Beijing on the date that day shows in its own location.
func StartOfDay(day time.Time) time.Time {
	return time.Date(day.Year(), day.Month(), day.Day(), 0, 0, 0, 0, beijing.Zone)
}

// BillDue is 10:00 on the next day. Before then, "there is no bill" may only mean "not yet".
func BillDue(day time.Time) time.Time { return StartOfDay(day).Add(34 * time.Hour) }

// CopyBill copies a bill of at most limit bytes. It tells a fault in the download from one in w.
func CopyBill(w io.Writer, bill io.Reader, limit int64) error {
	size, err := io.Copy(w, io.LimitReader(blamedReader{bill}, limit+1))
	if err == nil && size > limit {
		return channels.ErrBillTooLarge
	}
	return err
}

type blamedReader struct{ io.Reader }

func (r blamedReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", channels.ErrBillCorrupt, err)
	}
	return n, err
}
