package vouchers

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
)

// hledger's reports know an account's type by the first part of its name.
var hledgerTypes = map[Role]string{
	Channel: "assets", InTransit: "assets", Bank: "assets", Clearing: "assets", OtherFunds: "assets", Suspense: "assets",
	StoredValue: "liabilities", Tax: "liabilities", FeesPayable: "liabilities", Revenue: "revenues", Gain: "revenues", Fees: "expenses", Loss: "expenses",
}

// plain takes out what hledger would read as a comment, a tag or a level of an account.
var plain = strings.NewReplacer(";", " ", ":", " ", "[", "(", "]", ")")

// writeHLedger declares every account and currency, so that the journal passes hledger's strict checks too.
func writeHLedger(w io.Writer, all []voucher, notes []string) error {
	var head, body strings.Builder
	for _, note := range notes {
		fmt.Fprintf(&head, "; %s\n", note)
	}
	declared := map[string]bool{}
	for _, v := range all {
		places, _ := money.Digits(v.Currency)
		declared[fmt.Sprintf("commodity 1000.%s %s", strings.Repeat("0", places), v.Currency)] = true
		fmt.Fprintf(&body, "\n%s (%s) %s\n", v.Day, v.id, oneLine(plain.Replace(v.Account+v.lines[0].trail)))
		for _, l := range v.lines {
			name := strings.Join([]string{hledgerTypes[l.Role], string(l.Role), oneLine(plain.Replace(l.Code + " " + l.Name)), oneLine(plain.Replace(l.Account))}, ":")
			name = strings.TrimSuffix(name, ":")
			declared["account "+name] = true
			fmt.Fprintf(&body, "    %s  %s %s  ; %s\n", name, money.Format(l.Amount, v.Currency), v.Currency, oneLine(plain.Replace(l.about)))
		}
	}
	_, err := fmt.Fprintf(w, "%s\n%s\n%s", head.String(), strings.Join(slices.Sorted(maps.Keys(declared)), "\n"), body.String())
	return err
}
