package ticketflow_test

import (
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile/kinds"
)

func TestEachCurrencyHasItsOwnLimits(t *testing.T) {
	t.Parallel()
	o := newOffice(t, func(c *config.Config) {
		c.Currencies = map[string]config.CurrencyLimits{"USD": {ApprovalAbove: 150_00, BrakeMaxAmount: 7000_00}}
	})
	olga := o.hire("olga", staff.Operate)
	found := missing(4, 150_01)
	found[1].Currency = "USD"
	found[2].Currency, found[2].Amount = "USD", 150_00
	found[3].Currency, found[3].Amount = "KWD", 1
	st.Equal(t, "brakes", len(o.file(result(firstDay, found[:3]...)).Brakes), 0)
	brakes := o.file(result(firstDay, found...)).Brakes
	st.Equal(t, "the brake for a currency with no limit", len(brakes) == 1 && strings.Contains(brakes[0].Reason, "not set for KWD"), true)
	for id := range 4 {
		st.Equal(t, "write off", olga.resolve(id+1, kinds.WriteOff), "")
	}
	alone, two := "PAYMENT_MISSING closed write_off", "PAYMENT_MISSING proposed write_off"
	o.expect(alone, two, alone, two)
}

func TestACurrencyWithNoLimitIsNotRepaired(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	lost, _ := o.lose("wechat", "ORDER1")
	lost.Currency, lost.Books.Currency, lost.Statement.Currency = "USD", "USD", "USD"
	o.file(result(firstDay, lost))
	st.Equal(t, "release", o.hire("anna", staff.Approve).brake("release", "wechat"), "")
	o.Work()
	st.Equal(t, "declined", o.count("ticket_history WHERE action = 'declined' AND note LIKE '%not set for USD%'"), 1)
}

func TestALoginWithNoTokenIsNotOneOfTwoPeople(t *testing.T) {
	t.Parallel()
	o := newOffice(t, approvalAbove(0))
	olga, anna := o.twoPeople()
	o.file(result(firstDay, missing(2, 500)...))
	login := staff.Person{Name: "ubuntu", Role: staff.Approve}
	approveAs := func(by staff.Person, id int64) string {
		_, err := o.Desk.Approve(t.Context(), id, by, "", "")
		if err != nil {
			return err.Error()
		}
		return ""
	}
	st.Equal(t, "propose by token", anna.resolve(1, kinds.WriteOff), "")
	st.Equal(t, "approve by login", strings.Contains(approveAs(login, 1), "no token"), true)
	st.Equal(t, "approve by an operator's login", strings.Contains(approveAs(staff.Person{Name: "olga", Role: staff.Approve}, 1), "no token"), true)
	st.Must(o.Desk.Resolve(t.Context(), 2, login, kinds.WriteOff, "checked"))(t)
	st.Equal(t, "approve a login's proposal by token", anna.approve(2), "person_unknown")

	o.hire("ubuntu", staff.Approve)
	st.Equal(t, "once the login is a person's", approveAs(login, 1)+anna.approve(2), "")
	st.Equal(t, "history", olga.history(2), []string{"system opened", "ubuntu proposed", "anna approved"})
}

func TestAPersonFreezesAWalletByItsBrake(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	olga, anna := o.twoPeople()
	st.Equal(t, "set", olga.brake("set", "user:u1001"), "")
	st.Equal(t, "the gauge", strings.Contains(o.metrics(), "reconctl_frozen_wallets 1"), true)
	st.Equal(t, "a user's id in a label", strings.Contains(o.metrics(), "u1001"), false)
	st.Equal(t, "release", anna.brake("release", "user:u1001"), "")
	st.Equal(t, "brakes", len(st.Must(o.Desk.Brakes(t.Context()))(t)), 3)
}
