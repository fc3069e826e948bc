package vouchers

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/width"

	"github.com/reconctl/reconctl/internal/base/money"
)

// field is something that a template may have a column for.
type field struct {
	name    string
	headers []string
	needed  bool
	ofHead  bool // of the voucher, not of its line
	value   func(place) value
}

// place is one line of one voucher.
type place struct {
	chart                   *Chart
	voucher                 *voucher
	line                    *line
	serial, lineNumber, row int
}

// value is a text or a number, written as a decimal. The zero value leaves its cell empty.
type value struct{ text, number string }

func words(s string) value { return value{text: s} }
func count(n int) value    { return value{number: strconv.Itoa(n)} }

func (p place) amount(minor int64) value {
	if minor <= 0 {
		return value{}
	}
	return value{number: money.Format(minor, p.voucher.Currency)}
}

func (v value) set(file *excelize.File, sheet, cell string) error {
	switch {
	case v.number != "":
		return file.SetCellDefault(sheet, cell, v.number)
	case v.text != "":
		return file.SetCellStr(sheet, cell, v.text)
	}
	return nil
}

// billHead marks 金蝶云星空's layout, in which a voucher's head stands on its first row only.
const billHead = "voucher's serial"

var fields = []field{
	{"date", []string{"日期", "date", "凭证日期", "制单日期", "记账日期", "journaldate", "postingdate", "fdate"}, true, true,
		func(p place) value { return words(p.voucher.Day.String()) }},
	{"voucher number", []string{"凭证号", "voucher", "凭证编号", "凭证号数", "业务号", "journalno.", "voucherno.", "vouchernumber", "fnum", "fvouchergroupno"}, true, true,
		func(p place) value { return count(p.voucher.number) }},
	{"summary", []string{"摘要", "summary", "凭证摘要", "分录摘要", "description", "narration", "memo", "fexp", "fexplanation"}, true, false,
		func(p place) value { return words(p.line.summary()) }},
	{"account code", []string{"科目代码", "code", "科目编码", "科目编号", "会计科目编码", "accountcode", "facctid", "faccountid"}, true, false,
		func(p place) value { return words(p.line.Code) }},
	{"debit", []string{"借方金额", "debit", "借方", "借方本币", "本币借方", "借方本币金额", "debits", "fdebit"}, true, false,
		func(p place) value { return p.amount(p.line.Amount) }},
	{"credit", []string{"贷方金额", "credit", "贷方", "贷方本币", "本币贷方", "贷方本币金额", "credits", "fcredit"}, true, false,
		func(p place) value { return p.amount(-p.line.Amount) }},

	{"account name", []string{"科目名称", "科目全名", "accountname", "faccountid#name"}, false, false, func(p place) value { return words(p.line.Name) }},
	{"voucher word", []string{"凭证字", "凭证类别", "凭证类别字", "fgroup"}, false, true, func(p place) value { return words(p.chart.word()) }},
	{"attachments", []string{"附件数", "附单据数"}, false, true, func(place) value { return count(0) }},
	{"year", []string{"会计年度", "fyear"}, false, true, func(p place) value { return count(p.voucher.Day.Start(time.UTC).Year()) }},
	{"period", []string{"会计期间", "fperiod"}, false, true, func(p place) value { return count(int(p.voucher.Day.Start(time.UTC).Month())) }},
	{"preparer", []string{"制单", "制单人", "fprepare"}, false, true, func(p place) value { return words(p.chart.PreparedBy) }},
	{"line number", []string{"分录序号", "分录号", "行号", "fentryid"}, false, false, func(p place) value { return count(p.lineNumber) }},
	{"amount", []string{"原币金额", "famountfor"}, false, false, func(p place) value { return p.amount(max(p.line.Amount, -p.line.Amount)) }},
	{"exchange rate", []string{"汇率", "fexchangerate"}, false, false, func(place) value { return count(1) }},
	{"currency", []string{"币别", "币别代码", "fcyid"}, false, false, func(p place) value { return words(strings.Replace(p.voucher.Currency, "CNY", "RMB", 1)) }},
	{"currency code", []string{"币种", "currency"}, false, false, func(p place) value { return words(p.voucher.Currency) }},
	{"role", []string{"role"}, false, false, func(p place) value { return words(string(p.line.Role)) }},
	{billHead, []string{"fbillhead"}, false, true, func(p place) value { return count(p.serial) }},
	{"line's serial", []string{"fentity"}, false, false, func(p place) value { return count(p.row) }},
}

// decoration is what templates add to a header: a star, spaces, and remarks in brackets such as (必填) or (单据头).
var decoration = regexp.MustCompile(`\([^)]*\)|[*\s]`)

func fieldsOf(headers []string) map[int]*field {
	columns := map[int]*field{}
	for column, header := range headers {
		bare := strings.ToLower(decoration.ReplaceAllString(width.Fold.String(header), ""))
		if at := slices.IndexFunc(fields, func(f field) bool { return slices.Contains(f.headers, bare) }); at >= 0 {
			columns[column] = &fields[at]
		}
	}
	return columns
}
