package statements_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
)

func TestStripeEdits(t *testing.T) {
	testEdits(t, "f", sampleText(t, "providers/stripe-balance-change.csv"), []edit{
		{"a row that does not add up", "98.25", "98.26", "f:2: the net amount is 98.26, but the gross amount and the fees give 98.25"},
		{"a missing column", ",fee,net", ",charge,net", `refused: f:1: column "fee": is missing from the header`},
		{"a payment that nothing identifies", "ch_3,pi_3", ",", "refused: f:5: the row has neither an order number nor a payment's id"},
		{"a refund that failed", "new_kind_of_credit", "refund_failure", "gap: f holds refunds that failed"},
		{"a row of totals", "txn_9,", "Total,,,119.40\ntxn_9,", "left out rows of totals: 1 (line 10)"},
		{"a header in capitals", "created_utc", "Created Utc", "time=2026-03-14T17:00:00"},
		{"an unknown currency", "10000,jpy", "10000,yen", `"yen" is not a currency's code`},
	})
	testEdits(t, "f", sampleText(t, "providers/stripe-by-payout.csv"), []edit{
		{"the default columns", "charge_id", "description", "refused: f: has neither an order number nor a payment's id, so its rows cannot be matched with orders; download the report again with the columns payment_intent_id"},
	})
}

func TestPayPalEdits(t *testing.T) {
	testEdits(t, "f", sampleText(t, "providers/paypal-statement-of-a-month.csv"), []edit{
		{"dates that settle nothing", "2/3/2026", "4/3/2026", "--date-order"},
		{"a zone that could be several", "Europe/Berlin", "IST", "--statement-zone"},
		{"an offset", "Europe/Berlin", "GMT-03:30", "time=2026-03-02T20:30:00"},
		{"a missing row", "-48.00,0.00,3CC2", "-48.00,9.00,3CC2", "f:3: the balance is 9.00"},
		{"a type that is new", "Website Payment", "Partner Reward Payment", `the type "Partner Reward Payment" is not known, and is matched with no order: 1 rows, 48.00 USD`},
	})
	german := strings.TrimPrefix(sampleText(t, "providers/paypal-activity-german.csv"), "\ufeff")
	western, _ := charmap.Windows1252.NewEncoder().String(german)
	want, _ := transcribe("f", []byte(german))
	if got, err := transcribe("f", []byte(western)); got != want {
		t.Errorf("in Windows-1252: %s, %v", got, err)
	}
}

func TestPayPalsTypesAreKnownHoweverTheirLettersAreStored(t *testing.T) {
	testEdits(t, "f", sampleText(t, "providers/paypal-statement-of-a-month.csv"), []edit{
		{"a no-break space", "Website Payment", "Website\u00a0Payment", "kind=PAYMENT"},
	})
}

func TestAdyenEdits(t *testing.T) {
	testEdits(t, "f", sampleText(t, "providers/adyen-batch.csv"), []edit{
		{"a missing row", "86.61", "96.61", "batch 12 has net credits of 144.57 and net debits of 154.57 EUR"},
		{"a wrong rate", "0.92134", "0.93", "f:3: the net amount is 45.37"},
		{"the aggregate report", "Psp Reference,Merchant Reference", "Journal Type,Num Txs", "refused: f: is Adyen's aggregate report"},
	})
}

func TestABatchIsOfItsTradesDays(t *testing.T) {
	file, err := statements.FromBytes("f", settlementSample(t, "providers/adyen-batch.csv"), statements.Options{})
	if err != nil {
		t.Fatal(err)
	}
	paidOut, _ := reconcile.ParseDay("2026-03-16")
	if extent, err := file.Survey(t.Context(), paidOut, paidOut); err != nil || extent.To != paidOut-2 {
		t.Errorf("got %+v, %v", extent, err)
	}
}

func TestAnUnknownFileNamesTheNearestFormat(t *testing.T) {
	_, err := transcribe("f", []byte("Date,Time,Type,Currency,Gross\n"))
	if want := "The nearest is paypal, whose columns TimeZone, Fee, Net, Transaction ID it lacks"; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v", err)
	}
}
