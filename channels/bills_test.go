package channels_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/channels"
	"github.com/reconctl/reconctl/channels/internal/wire"
	"github.com/reconctl/reconctl/channels/sandbox"
)

// fetch gives a bill's text, out of its zip if it comes in one.
func (s *shop) fetch(kind channels.BillKind, day time.Time) (string, error) {
	var file bytes.Buffer
	if err := s.FetchBill(s.Context(), channels.BillRequest{Kind: kind, Day: day}, &file); err != nil || s.account == "wechat" {
		return file.String(), err
	}
	archive, err := zip.NewReader(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err == nil {
			_, err = io.Copy(&text, simplifiedchinese.GB18030.NewDecoder().Reader(content))
		}
		if err != nil {
			return "", err
		}
	}
	return text.String(), nil
}

func contains(s testing.TB, text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Fatalf("%q is not in\n%s", part, text)
		}
	}
}

func TestBillsComeNextMorningFromTheBooks(t *testing.T) {
	onBoth(t, func(s *shop) {
		capture := s.sell()
		s.advance(12 * time.Hour)
		s.refund(refundOf(capture, "REFUND_1", 5_00)) // at midnight, so on the next day
		_, err := s.fetch(channels.BillTrade, noon)
		failsWith(s, err, channels.ErrBillNotReady)
		equal(s, errors.Is(err, channels.ErrBillAbsent), false)

		s.advance(9 * time.Hour)
		first := must(s.fetch(channels.BillTrade, noon))
		contains(s, first, capture.TransactionID, orderID, "2026-03-14 12:00:00", "10.00", pick(s, "`0.06000", ",-0.06,"))
		equal(s, strings.Contains(first, "REFUND_1"), false)
		contains(s, must(s.fetch(channels.BillFunds, noon)), "9.94")

		s.advance(24 * time.Hour)
		nextDay := noon.AddDate(0, 0, 1)
		contains(s, must(s.fetch(channels.BillTrade, nextDay)), "REFUND_1", pick(s, "`5.00", ",-5.00,"))
		contains(s, must(s.fetch(channels.BillFunds, nextDay)), "4.97") // 9.94 less 5.00, and 0.03 of the fee back
		equal(s, must(s.fetch(channels.BillTrade, noon)), first)
	})
}

func TestALateBillIsNeverTakenForAnEmptyDay(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.sell()
		s.advance(24 * time.Hour)
		s.fail(sandbox.OpBill, sandbox.FaultBillLate, 1)
		_, err := s.fetch(channels.BillTrade, noon)
		failsWith(s, err, channels.ErrBillNotReady)
		equal(s, errors.Is(err, channels.ErrBillAbsent), s.account == "alipay")
		contains(s, must(s.fetch(channels.BillTrade, noon)), orderID)
	})
}

func TestAnEmptyDayIsBelievedFromTenOClock(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.advance(22*time.Hour - time.Second)
		_, err := s.fetch(channels.BillTrade, noon)
		failsWith(s, err, pick(s, channels.ErrBillNotReady, nil)) // Alipay issues a file with no rows
		s.advance(time.Second)
		_, err = s.fetch(channels.BillTrade, noon)
		failsWith(s, err, pick(s, channels.ErrNoTrades, nil))
	})
}

func TestFaultsPlantedInABill(t *testing.T) {
	onBoth(t, func(s *shop) {
		s.sell()
		s.advance(24 * time.Hour)
		sound := must(s.fetch(channels.BillTrade, noon))
		spoiled := func(fault sandbox.BillFault) (string, error) {
			failsWith(s, s.box.SetBillFault(s.account, channels.BillRequest{Day: noon}, fault), nil)
			return s.fetch(channels.BillTrade, noon)
		}

		_, err := spoiled(sandbox.BillFault{WrongHash: true})
		equal(s, err != nil, true)
		equal(s, errors.Is(err, channels.ErrBillCorrupt), s.account == "wechat") // the zip's reader finds Alipay's
		cut, _ := spoiled(sandbox.BillFault{Truncate: true})
		equal(s, len(cut) < len(sound) && strings.HasPrefix(sound, cut), true)
		contains(s, must(spoiled(sandbox.BillFault{Edit: func(lines []sandbox.BillLine) []sandbox.BillLine {
			lines = append(lines, lines[0])
			lines[1].Amount = 12_34
			return lines
		}})), "12.34", "22.34")
		equal(s, must(spoiled(sandbox.BillFault{})), sound)
	})
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestAFailedDownloadDoesNotShowItsLink(t *testing.T) {
	for name, download := range map[string]func(*shop, *http.Request) (*http.Response, error){
		"lapsed": func(s *shop, r *http.Request) (*http.Response, error) {
			s.advance(pick(s, 299*time.Second, 30*time.Second) + 2*time.Second)
			return sandbox.Transport(s.box).RoundTrip(r)
		},
		"unreachable": func(_ *shop, r *http.Request) (*http.Response, error) {
			return nil, &url.Error{Op: "Get", URL: r.URL.String(), Err: io.ErrUnexpectedEOF}
		},
		"bad redirect": func(_ *shop, r *http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusFound, Body: http.NoBody, Header: http.Header{"Location": {":" + r.URL.String()}}}, nil
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBoth(t, func(s *shop) {
				s.sell()
				s.advance(24 * time.Hour)
				var token string
				s.reconnect(transportFunc(func(r *http.Request) (*http.Response, error) {
					if token = r.URL.Query().Get("token"); token != "" {
						return download(s, r)
					}
					return sandbox.Transport(s.box).RoundTrip(r)
				}))
				_, err := s.fetch(channels.BillTrade, noon)
				equal(s, err != nil && token != "", true)
				equal(s, strings.Contains(err.Error(), token), false)
			})
		})
	}
}

func TestABillPastTheLimitIsRefused(t *testing.T) {
	failsWith(t, wire.CopyBill(io.Discard, strings.NewReader("12345"), 5), nil)
	failsWith(t, wire.CopyBill(io.Discard, strings.NewReader("123456"), 5), channels.ErrBillTooLarge)
}
