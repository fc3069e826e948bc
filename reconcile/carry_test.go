package reconcile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
)

// firstCarry was written by version 1 of the format, and must open for good.
func firstCarry(t testing.TB) string {
	content, err := os.ReadFile("testdata/version-1.carry")
	must(t, err)
	return string(content)
}

func TestTheFirstVersionStillOpens(t *testing.T) {
	for _, lineEnd := range []string{"\n", "\r\n"} {
		carry, err := ReadCarry(strings.NewReader(strings.ReplaceAll(firstCarry(t), "\n", lineEnd)))
		must(t, err)
		options := defaults()
		options.Day, options.Carry = firstDay+1, carry
		result := mustRun(t, options, inputs{
			lines: []Line{charge("T1", at(1, "00:00:01"))},
			funds: []Movement{moved(MovementPayment, "T1", 9940, 9941, at(1, "00:00:01"))},
			bank:  []Movement{credit(1, 5000, "Tenpay", "")},
		})
		equal(t, outcome(result), "BALANCE_BREAK waits:pending_refund")
		equal(t, result.Counts.MatchedPayments, 1)
		equal(t, result.Payouts[0].State, PayoutArrived)
		equal(t, result.Open[0].Key+" "+result.Open[1].Key, "line/B/wechat/T2 funds/wechat/T2/CNY")
		equal(t, result.Warnings[0].Account, "alipay")
	}
}

func TestCarryFilesThatAreRefused(t *testing.T) {
	whole := firstCarry(t)
	for _, test := range []struct{ content, want string }{
		{"", "not a carry file"},
		{"order_id,status\n", "not a carry file"},
		{whole[:len(whole)/2], "cut short"},
		{whole[:strings.LastIndex(whole, `{"sha256"`)], "cut short"},
		{strings.Replace(whole, "10000", "10001", 1), "was changed"},
		{strings.Replace(whole, `"version":1`, `"version":3`, 1), "format version 3"},
	} {
		_, err := ReadCarry(strings.NewReader(test.content))
		failsWith(t, err, test.want)
	}
}

// FuzzCarry goes past the checksum, as a carry kept in a database does.
func FuzzCarry(f *testing.F) {
	carry, err := ReadCarry(strings.NewReader(firstCarry(f)))
	must(f, err)
	for _, order := range carry.Orders {
		f.Add([]byte(order.State), []byte(carry.Settlement))
	}
	f.Add([]byte(firstCarry(f)), []byte("{}"))
	f.Add([]byte("{}"), []byte(`{"trades":[null],"payouts":[null],"credits":[null]}`))
	f.Fuzz(func(t *testing.T, state, settlement []byte) {
		if carry, err := ReadCarry(bytes.NewReader(state)); (carry == nil) == (err == nil) {
			t.Fatalf("got %v and %v", carry, err)
		}
		options := defaults()
		options.Carry = &Carry{Version: 1, Day: firstDay - 1, Settlement: settlement, Orders: []CarriedOrder{{OrderID: "A", State: state}}}
		if _, err := tryRun(t, options, inputs{lines: []Line{charge("T1", noon)}, bank: []Movement{}}); err != nil {
			failsWith(t, err, "is damaged")
		}
	})
}

func TestAnOrdersLineIsWhatTheEncoderWouldWrite(t *testing.T) {
	for _, id := range []string{"", "SO-1", `a"b`, `a\b`, "a b", "<&>", "订单\u2028", "\x00\xff", "\x7f"} {
		for _, state := range []string{"", `{"paid_back":{"amount":1}}`, "{\n\"a\": 1}", `{"a":"<\"\u2028"}`} {
			order := &CarriedOrder{OrderID: id}
			if state != "" {
				order.State = []byte(state)
			}
			var got, want bytes.Buffer
			out := bufio.NewWriter(&got)
			must(t, errors.Join(order.writeLine(out), out.Flush(), json.NewEncoder(&want).Encode(order)))
			if got.String() != want.String() {
				t.Errorf("got %q, want %q", &got, &want)
			}
		}
	}
}
