package vouchers

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reports"
)

// Format is a layout of vouchers.
type Format string

// The formats.
const (
	CSV     Format = "csv"
	HLedger Format = "hledger"
	Kingdee Format = "kingdee" // 金蝶精斗云, as a workbook
	U8      Format = "u8"      // 用友 U8's 凭证引入, as GBK text
)

// Options says how to write vouchers. The zero value gives CSV, a voucher for each account and day, and the default chart.
type Options struct {
	Format   Format
	Template string // the path of the ledger's own import template, to fill in instead
	Chart    *Chart
	Monthly  bool
	Language reports.Language
}

func (o *Options) language() text.Language { return text.Language(o.Language) }

// Check refuses, before any work is done, a format or a template that could not be written.
func (o Options) Check() error {
	switch {
	case o.Template != "" && o.Format != "":
		return errors.New("give either a format of vouchers or a template, not both")
	case o.Template != "":
		t, err := openTemplate(o.Template)
		if err != nil {
			return err
		}
		return t.file.Close()
	case !slices.Contains([]Format{"", CSV, HLedger, Kingdee, U8}, o.Format):
		return fmt.Errorf("there are no vouchers as %q; choose csv, hledger, kingdee or u8", o.Format)
	}
	return nil
}

// Write writes the journal's vouchers, and gives the notes that their reader must see. It writes nothing if one of them is at fault.
func Write(w io.Writer, journal Journal, o Options) (notes []string, _ error) {
	if err := o.Check(); err != nil {
		return nil, err
	}
	notes = o.notes(journal)
	o.Chart = cmp.Or(o.Chart, defaultChart(o.language()))
	all, err := o.vouchers(journal)
	if err != nil {
		return nil, err
	}
	if o.Format == HLedger {
		return notes, writeHLedger(w, all, notes)
	} else if o.Template == "" && cmp.Or(o.Format, CSV) == CSV {
		return notes, writeCSV(w, all)
	}

	if err := o.Chart.refuseForeign(all); err != nil {
		return nil, err
	}
	notes = append(notes, text.LayoutUntried.In(o.language()))
	if o.Format == U8 {
		return notes, writeU8(w, all, o.Chart)
	}
	more, err := o.writeTemplate(w, all)
	return append(notes, more...), err
}

// refuseForeign keeps dollars from being imported as yuan. A ledger's layout takes amounts in its own currency, and a run knows no rate.
func (c *Chart) refuseForeign(all []voucher) error {
	for _, v := range all {
		if own := cmp.Or(c.Currency, "CNY"); v.Currency != own {
			return fmt.Errorf("the voucher of %s on %s is in %s, and this layout takes only the ledger's own currency, %s; "+
				"write the vouchers as CSV and convert them, or set currency in the chart", v.Account, v.Day, v.Currency, own)
		}
	}
	return nil
}

func (o *Options) notes(journal Journal) (notes []string) {
	language := o.language()
	notes = GapNotes(journal.Gaps, o.Language)
	if o.Chart == nil {
		notes = append(notes, text.DefaultChartUsed.In(language))
	}
	if o.Chart == nil || o.Chart.TaxRate == "" {
		notes = append(notes, text.NoTaxRate.In(language))
	}
	return append(notes, text.ApproveEntries.In(language))
}

// GapNotes gives a sentence for each gap.
func GapNotes(gaps []Gap, l reports.Language) (notes []string) {
	language := text.Language(l)
	for _, gap := range gaps {
		days := reports.WordDays(gap.Days, l)
		notes = append(notes, oneLine(cmp.Or(text.VoucherGaps[gap.Missing], text.VoucherGaps["statement"]).In(language, text.Accounts.In(language, gap.Account), days)))
	}
	return notes
}

func writeCSV(w io.Writer, all []voucher) error {
	rows := [][]string{{"date", "voucher", "summary", "role", "code", "name", "account", "debit", "credit", "currency"}}
	for _, v := range all {
		for _, l := range v.lines {
			rows = append(rows, []string{
				v.Day.String(), v.id, reports.Inert(l.summary()), string(l.Role), reports.Inert(l.Code), reports.Inert(l.Name), reports.Inert(l.Account),
				money.Format(max(0, l.Amount), v.Currency), money.Format(max(0, -l.Amount), v.Currency), v.Currency,
			})
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}
