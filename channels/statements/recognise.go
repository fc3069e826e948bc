package statements

import (
	"bytes"
	"fmt"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// claimEntries finds the one format that the file's entries are in.
func (f *File) claimEntries() error {
	for _, e := range f.file.Entries {
		format, role, err := formatOf(e)
		switch {
		case err != nil:
			return err
		case role == statement.Foreign:
			f.skipped = append(f.skipped, e.Name)
			continue
		case f.format != nil && f.format != format:
			return &Error{File: f.Name, Problem: fmt.Sprintf("holds statements of two kinds, %s and %s", f.format.Name, format.Name),
				Advice: "unpack it and give the folder"}
		case role == statement.Detail:
			f.details = append(f.details, e)
		default:
			f.summaries = append(f.summaries, e)
		}
		f.format = format
	}
	switch {
	case f.format == nil:
		return f.file.Entries[0].NoHeader("is not a statement in any format that is known",
			"give a WeChat Pay, Alipay or UnionPay merchant bill, or a bank statement as camt.053, MT940, CSV or .xlsx, as it was downloaded")
	case len(f.details) == 0:
		return f.summaries[0].Fail("is only a summary, with no detail", "give the whole zip that it came in, or download the detail (明细)")
	}
	return nil
}

func formatOf(e *table.Entry) (*statement.Format, statement.Role, error) {
	if !e.IsText() {
		return nil, statement.Foreign, nil
	}
	head, err := e.Head()
	if err != nil {
		return nil, statement.Foreign, err
	}
	for _, wrong := range wrongDownloads {
		if wrong.matches(head) {
			return nil, statement.Foreign, e.Fail(wrong.problem, wrong.advice)
		}
	}
	for _, format := range formats {
		if role, err := format.Recognise(e); role != statement.Foreign || err != nil {
			return format, role, err
		}
	}
	return nil, statement.Foreign, nil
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
	{`{"code"`, "is a channel's error message, not a statement", "download the statement again"},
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
