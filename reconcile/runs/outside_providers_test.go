package runs_test

import (
	"strings"
	"testing"
	"time"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
)

func TestProvidersReportsOfManyDaysAreImported(t *testing.T) {
	t.Parallel()
	const days = 12
	period, faults := generate(t, fixtures.Options{Shape: fixtures.Berlin, Days: days, Orders: 6, Faults: 1})
	start := period[0].day
	s := newOutsideShop(t, start, func(c *config.Config) {
		must(t, c.Zone.UnmarshalText([]byte(fixtures.BerlinZone)))
		c.Accounts = map[string]config.Account{"stripe": {Kind: reconcile.ChannelStripe}, "paypal": {Kind: reconcile.ChannelPayPal}}
	})
	s.jump(start+days, "12:00")
	s.importBills(period[0].bills)
	for day := start; day < start+days; day++ {
		st.Must(s.importBooks("date="+day.String(), period[0].books))(t)
		s.Work()
	}
	s.expectOneTicketEach(faults)

	local := "balance_transaction_id,created,currency,gross,fee,net,reporting_category,charge_id\ntxn_1," + start.Start(time.UTC).Format(time.DateTime) + ",eur,1.00,0,1.00,charge,ch_1\n"
	if _, err := s.upload("name=local.csv", []byte(local)); err == nil || !strings.Contains(err.Error(), "created_utc") {
		t.Errorf("got %v", err)
	}
}
