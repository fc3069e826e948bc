package books_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/internal/formats/table"
)

func TestAMappingAndTheDraftMadeFromItReadAlike(t *testing.T) {
	path := samples + "orders-own-words.toml"
	for range 2 {
		mapping, err := books.LoadMapping(path)
		if err != nil {
			t.Fatal(err)
		}
		if got, _, err := read(books.Orders, samples+"orders-own-words.csv", mapping); err != nil || !slices.Equal(got, sampleOrders) {
			t.Fatalf("%s: got %q, %v", path, got, err)
		}
		draft, err := books.Draft(t.Context(), books.Orders, samples+"orders-own-words.csv", mapping, table.Options{})
		if err != nil {
			t.Fatal(err)
		}
		path = save(t, "draft.toml", draft)
	}
}

func TestAMappingStandsInForColumns(t *testing.T) {
	mapping, err := books.LoadMapping(save(t, "m.toml", "[orders]\nchannel = '支付宝'\ncurrency = 'USD'\ntime_format = 'unix_ms'\ncolumns.transaction_id = ''\n"))
	if err != nil {
		t.Fatal(err)
	}
	got, _, err := read(books.Orders, save(t, "o.csv", "order_id,status,amount,paid_at,trade_no\nA1,PAID,$5,1773450301000,ours\n"), mapping)
	if err != nil || !slices.Equal(got, []string{"A1||alipay|USD|500|2026-03-14 01:05:01Z|2"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFaultyMappings(t *testing.T) {
	for text, want := range map[string]string{
		"[orders]\nunit = 'fen'":                `m.toml:2: "orders.unit" is not a key`,
		"[orders\n":                             "m.toml:1:",
		"[orders]\namount_unit = 'fen'":         "use major (yuan) or minor (fen)",
		"[orders]\ntime_format = 'HH:mm'":       "does not give a year",
		"[orders]\ncurrency = 'money'":          "use an ISO code",
		"[orders.columns]\nprice = 'x'":         "the fields are order_id, status",
		"[orders.statuses]\nx = 'DONE'":         "use one of INIT, PAID",
		"[items.statuses]\nx = 'PAID'":          "statuses belong under",
		"[orders.columns]\ncurrency = 'absent'": `column "absent": is missing from the header; correct currency under [orders.columns]`,
		"[orders]\ntime_format = 'dd/MM/yyyy'":  "does not fit the mapping's time_format",
	} {
		mapping, err := books.LoadMapping(save(t, "m.toml", text))
		if err == nil {
			_, _, err = read(books.Orders, samples+"orders.csv", mapping)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzMapping(f *testing.F) {
	content, _ := os.ReadFile(samples + "orders-own-words.toml")
	f.Add(string(content))
	f.Fuzz(func(t *testing.T, text string) {
		mapping, err := books.LoadMapping(save(t, "m.toml", text))
		if err != nil {
			return
		}
		if rows, _, err := read(books.Orders, samples+"orders-own-words.csv", mapping); err == nil && len(rows) > len(sampleOrders) {
			t.Errorf("got %q", rows)
		}
	})
}
