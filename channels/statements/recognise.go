package statements

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// claimEntries finds the one format that the file's entries are in.
func (f *File) claimEntries() error {
	var notNeeded, annex error
	for _, e := range f.file.Entries {
		format, role, err := formatOf(e)
		switch {
		case errors.Is(err, ErrNotNeeded):
			notNeeded, f.unneeded = cmp.Or(notNeeded, err), append(f.unneeded, e.Name)
			continue
		case err != nil:
			return err
		case role == statement.Foreign:
			f.skipped = append(f.skipped, e)
			continue
		case f.format != nil && f.format != format:
			return &Error{File: f.Name, Problem: fmt.Sprintf("holds statements of two kinds, %s and %s", f.format.Name, format.Name),
				Advice: "unpack it and give the folder"}
		case role == statement.Detail:
			f.details = append(f.details, e)
		case role == statement.Annex:
			annex, f.summaries = e.Fail("is only a part of a statement", "give the whole zip that it came in"), append(f.summaries, e)
		default:
			f.summaries = append(f.summaries, e)
		}
		f.format = format
	}
	switch {
	case len(f.details) > 0:
		return nil
	case f.format == nil && notNeeded != nil && !slices.ContainsFunc(f.skipped, holdsMoney):
		return notNeeded
	case f.format == nil:
		return refuseUnknown(f.skipped[0])
	case annex != nil:
		return annex
	}
	return statement.NotNeeded(f.summaries[0], "is only a summary, with no detail", "give the whole zip that it came in, or download the detail (明细)")
}

// refuseUnknown names the format that has most of its chief columns in the entry, if any has two.
func refuseUnknown(e *table.Entry) error {
	problem := "is not a statement in any format that is known"
	advice := "give a bill of WeChat Pay, Alipay, UnionPay or Douyin Pay, a report of Stripe, PayPal or Adyen, or a bank statement as camt, MT940 or a table, as it was downloaded"
	most := 1
	for _, format := range formats {
		t, _ := e.Table(func(h table.Header) int { return h.Count(format.Columns...) }) // what is no text has no header
		if t == nil || t.Header.Count(format.Columns...) <= most {
			continue
		}
		most = t.Header.Count(format.Columns...)
		lacking := slices.DeleteFunc(slices.Clone(format.Columns), func(name string) bool { return t.Header.Index(name) >= 0 })
		problem = fmt.Sprintf("is not a statement in any format that is known. The nearest is %s, whose columns %s it lacks", format.Name, strings.Join(lacking, ", "))
	}
	return e.NoHeader(problem, advice)
}

var (
	writtenDate   = regexp.MustCompile(`\b20\d\d([-/.年]\d\d?[-/.月]\d|[01]\d[0-3]\d\b)|\b\d\d?[-/.]\d\d?[-/.]20\d\d|(^|,)4\d{4}(\.\d+)?,`)
	writtenAmount = regexp.MustCompile("(^|[,;\t|])[\"`¥ +-]*\\d{1,9}([.,]\\d+)*[\" \t]*([,;\t|]|\\s*$)")
)

// holdsMoney reports whether an entry in no known format has a row with a date and an amount.
func holdsMoney(e *table.Entry) bool {
	head, _ := e.Head() // what is no text has no rows
	for line := range bytes.Lines(head) {
		if at := writtenDate.FindIndex(line); at != nil && writtenAmount.Match(slices.Concat(line[:at[0]], []byte(",date,"), bytes.TrimLeft(line[at[1]:], "0123456789"))) {
			return true
		}
	}
	return false
}

func formatOf(e *table.Entry) (*statement.Format, statement.Role, error) {
	if !e.IsText() {
		return nil, statement.Foreign, nil
	}
	head, err := e.Head()
	if err != nil {
		return nil, statement.Foreign, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("<xml>")) || bytes.HasPrefix(head, []byte(`{"code"`)) {
		return nil, statement.Foreign, refuseReply(e, head)
	}
	for _, wrong := range wrongDownloads {
		if wrong.matches(head) {
			return nil, statement.Foreign, e.Fail(wrong.problem, wrong.advice)
		}
	}
	if t, err := statement.OpenBill(e, 2, "分账时间", "分账发起方", "分账接收方", "分账明细单号"); t != nil || err != nil {
		return nil, statement.Foreign, cmp.Or(err, statement.NotNeeded(e, "is WeChat Pay's bill of profit sharing (分账账单)", "give the fund-flow bill (资金账单), which shows what it moved"))
	}
	for _, format := range formats {
		if role, err := format.Recognise(e); role != statement.Foreign || err != nil {
			return format, role, err
		}
	}
	return nil, statement.Foreign, nil
}

var noBill = regexp.MustCompile(`(?i)No Bill Exist|NO_STATEMENT_EXIST|\b20002\b`)

// refuseReply names a channel's error reply that was saved in place of a bill.
func refuseReply(e *table.Entry, head []byte) error {
	if noBill.Match(head) {
		return e.Fail("is a channel's error message, not a statement: it says that there is no bill",
			"if the day is over and the account had no trades, say so with --no-trades ACCOUNT; otherwise download the bill again after 10:00")
	}
	return e.Fail("is a channel's error message, not a statement", "download the statement again")
}

// wrongDownload is a file that people mistake for a merchant's statement.
type wrongDownload struct {
	title           string
	problem, advice string
}

const (
	fromWeChatPay = "download the merchant's bill at pay.weixin.qq.com, under 交易中心 > 账单管理"
	fromAlipay    = "download the merchant's bill at b.alipay.com, under 对账中心 > 账单下载"
)

var wrongDownloads = []wrongDownload{
	{"微信支付账单明细", "is the export of a personal WeChat wallet", fromWeChatPay},
	{"支付宝交易记录明细查询", "is the export of a personal Alipay account", fromAlipay},
	{"电子客户回单", "is the export of a personal Alipay account", fromAlipay},
}

// matches looks for the title as a line of its own, since a statement's cells may hold any text.
func (w wrongDownload) matches(head []byte) bool {
	count := 0
	for line := range bytes.Lines(head) {
		if bytes.HasPrefix(line, []byte(w.title)) || bytes.HasSuffix(bytes.TrimRight(line, "-\",;\t\r\n "), []byte(w.title)) && bytes.IndexAny(line, "-\"#") == 0 {
			return true
		}
		if count++; count == table.MaxTitleRows {
			break
		}
	}
	return false
}
