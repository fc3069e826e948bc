package unionpaybill

import (
	"bytes"
	"regexp"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
)

var (
	totalsRow   = regexp.MustCompile(`(?m)^[^\p{Han}\d,\n]*总[ \x{3000}]*计[^\p{Han}\d,\n]*(\d.*)`)
	totalsValue = regexp.MustCompile(`\d[\d,]*(\.\d+)?`)
)

// sums are what an RD file totals. Each amount is its credits (贷) less its debits (借).
type sums struct{ count, amount, fees, net int64 }

func (s *sums) add(t trade) {
	*s = sums{s.count + 1, s.amount + t.direction*t.Amount, s.fees - t.Fee, s.net + t.settled}
}

// statedSums are an RD file's own. The line is zero if it has no 总计 row.
type statedSums struct {
	sums
	line      int
	countOnly bool // the row is laid out in some other way
}

// readTotals reads the first 总计 row: a count, then a debit and a credit in yuan for the amount, for each
// kind of fee and for the net. The second such row says the same by card type.
func readTotals(e *table.Entry) (statedSums, error) {
	head, err := e.Head()
	at := totalsRow.FindSubmatchIndex(head)
	if err != nil || at == nil {
		return statedSums{}, err
	}
	stated := statedSums{line: 1 + bytes.Count(head[:at[2]], []byte("\n"))}
	var values []int64
	for _, text := range totalsValue.FindAll(head[at[2]:at[3]], -1) {
		value, err := table.ParseNumber(string(text), table.Yuan)
		if err != nil {
			return stated, &table.Error{File: e.Name, Line: stated.line, Value: string(text), Problem: err.Error(), Advice: statement.Again}
		}
		values = append(values, value)
	}
	last := len(values) - 1
	switch stated.count = values[0] / 100; {
	case last == 3 && values[1]-values[2] == values[3]: // the unused sides are blank
		stated.amount, stated.fees, stated.net = values[1], -values[2], values[3]
	case last >= 6 && last%2 == 0:
		stated.amount, stated.net = values[2]-values[1], values[last]-values[last-1]
		for i := 3; i < last-1; i += 2 {
			stated.fees += values[i+1] - values[i]
		}
	default:
		stated.countOnly = true
	}
	return stated, nil
}

// checkTotals compares the RD files, one for each day in the zip, with the records.
func checkTotals(reports []*table.Entry, fromRows sums, out *statement.Output) error {
	if len(reports) == 0 {
		out.Notef("there is no RD file, so nothing shows that the records are complete; give the whole zip")
		return nil
	}
	var all statedSums
	for _, e := range reports {
		stated, err := readTotals(e)
		if err != nil {
			return err
		}
		if stated.line == 0 && fromRows.count > 0 {
			return e.Fail("is cut short: it has no 总计 row", statement.Again)
		}
		all = statedSums{sums{all.count + stated.count, all.amount + stated.amount, all.fees + stated.fees, all.net + stated.net},
			stated.line, all.countOnly || stated.countOnly}
	}
	check := func(name, currency string, stated, fromRows int64) {
		out.Check(statement.Figure{File: reports[len(reports)-1].Name, Line: all.line, Name: name, Currency: currency, Value: stated}, fromRows)
	}
	check("总计's count", "", all.count, fromRows.count)
	if all.countOnly {
		out.Notef("the RD file's 总计 row is not a debit and a credit for the amount, the fees and the net, so only its count was checked")
		return nil
	}
	check("总计's amount (贷 less 借)", "CNY", all.amount, fromRows.amount)
	check("总计's fee (借 less 贷)", "CNY", -all.fees, -fromRows.fees)
	check("总计's net (贷 less 借)", "CNY", all.net, fromRows.net)
	return nil
}
