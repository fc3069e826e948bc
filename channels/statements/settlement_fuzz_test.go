package statements_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels/statements"
)

// readsOrIsLocated fails unless the content is read, or is refused with an error that says where and why.
func readsOrIsLocated(t *testing.T, content []byte) {
	if _, err := transcribe("f", content); err != nil {
		if located, ok := errors.AsType[*statements.Error](err); !ok || located.File == "" || located.Problem == "" {
			t.Fatalf("refused with %#v", err)
		}
	}
}

func fuzzSamples(f *testing.F, pattern string) {
	for _, path := range settlementSamples(f, pattern) {
		content := settlementSample(f, path)
		// In UTF-8 a change of one byte spoils one character, not the rest of the line.
		if !utf8.Valid(content) {
			content, _ = simplifiedchinese.GBK.NewDecoder().Bytes(content)
		}
		f.Add(content)
	}
	f.Fuzz(readsOrIsLocated)
}

func FuzzCamt053(f *testing.F)     { fuzzSamples(f, "bank/*.xml") }
func FuzzMT940(f *testing.F)       { fuzzSamples(f, "bank/*.sta") }
func FuzzBankTable(f *testing.F)   { fuzzSamples(f, "bank/*.csv") }
func FuzzWeChatFunds(f *testing.F) { fuzzSamples(f, "funds/wechat*.csv") }
func FuzzAlipayFunds(f *testing.F) { fuzzSamples(f, "funds/alipay*.csv") }

func FuzzProviders(f *testing.F) { fuzzSamples(f, "providers/*.csv") }

// FuzzUnionPay changes the members and not the zip, whose checksums would turn most changes away.
func FuzzUnionPay(f *testing.F) {
	const path = "unionpay/payments-refund-and-void.zip"
	f.Add(sampleMember(f, path, "ZM_"), sampleMember(f, path, "RD"))
	f.Fuzz(func(t *testing.T, trades, totals string) { readsOrIsLocated(t, unionPayZip(t, trades, totals)) })
}

func unionPayZip(t *testing.T, trades, totals string) []byte {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for _, member := range [][2]string{{"INN26031488ZM_777290058110048", trades}, {"RD201026031401_777290058110048", totals}} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: member[0], Method: zip.Store})
		if err == nil {
			_, err = io.WriteString(w, member[1])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return content.Bytes()
}
