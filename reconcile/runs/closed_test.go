package runs_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// vouchersOf gives a month's as CSV, and their net by role.
func (s *shop) vouchersOf(month periods.Month) (string, map[vouchers.Role]int64) {
	booked := st.Must(api.Get[api.Vouchers](s.T.Context(), s.operator, "/v1/vouchers/"+string(month)))(s.T)
	var out strings.Builder
	st.Must(vouchers.Write(&out, booked.Journal, vouchers.Options{Chart: booked.Chart}))(s.T)
	net := map[vouchers.Role]int64{}
	for _, e := range booked.Journal.Entries {
		for _, p := range e.Postings {
			net[p.Role] += p.Amount
		}
	}
	maps.DeleteFunc(net, func(_ vouchers.Role, amount int64) bool { return amount == 0 })
	return out.String(), net
}

func (s *shop) period(who api.Client, month periods.Month, action, reason string) string {
	_, err := api.Post[periods.Status](s.T.Context(), who, "/v1/periods/"+string(month)+"/"+action, api.Closing{Reason: reason})
	return st.Code(err)
}

// archiveOf checks the sums of a month's archive, and that each day gave its findings again.
func (s *shop) archiveOf(month periods.Month, days int) map[string]string {
	files := map[string]string{}
	must(s.T, nightly.Unzip(bytes.NewReader(s.get("/v1/periods/"+string(month)+"/archive")), func(name string, fill func(io.Writer) error) error {
		var content strings.Builder
		err := fill(&content)
		files[name] = content.String()
		return err
	}))
	for name, content := range files {
		st.Equal(s.T, name+" is summed", strings.Contains(files["SHA256SUMS"], fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), name)), name != "SHA256SUMS")
	}
	if strings.Count(files["README.txt"], "gave the same findings") != days {
		s.T.Errorf("%s\n%s", files["README.txt"], files["repeat.sh"])
	}
	return files
}

func TestAClosedMonthKeepsItsVouchersAndWhatComesLateNamesItsDay(t *testing.T) {
	t.Parallel()
	month := periods.MonthOf(reconcile.DayOf(st.Start) + 3)
	first := month.Last() - 2
	options := fixtures.Options{First: first.Start(beijing), Days: 3, Orders: 30, Faults: 3}
	mornings, _ := generate(t, options)
	s := newOutsideShop(t, first)
	approver := s.as(staff.Approve)
	for _, m := range mornings {
		s.jump(m.day+1, "10:00")
		if m.day == first {
			st.Equal(t, "closing early", s.period(approver, month, "close", "why not"), "month_not_over")
		}
		s.importBills(m.bills)
		st.Must(s.importBooks("date="+m.day.String(), m.books))(t)
		s.Work()
	}
	st.Equal(t, "closing as an operator", s.period(s.operator, month, "close", "why not") != "", true)
	st.Equal(t, "closing with no reason", s.period(approver, month, "close", ""), "month_outstanding")
	before, closedNet := s.vouchersOf(month)
	st.Equal(t, "closing", s.period(approver, month, "close", "the auditor knows"), st.Code(nil))
	st.Equal(t, "closing again", s.period(approver, month, "close", "again"), "month_closed")
	archive, found := s.archiveOf(month, 3), named(s.run(first).Result.Findings)
	st.Equal(t, "the archive's vouchers", archive["vouchers.csv"], before)
	st.Equal(t, "a pair's sources", strings.Contains(archive["days/"+first.String()+"/matched.csv"], ",statements/wechat/"), true)

	options.Orders++
	corrected, _ := generate(t, options)
	st.Must(s.upload("name=corrected.csv", st.Must(os.ReadFile(filepath.Join(corrected[0].bills, "wechat.csv")))(t)))(t)
	s.Work()
	after, _ := s.vouchersOf(month)
	st.Equal(t, "the closed vouchers", after, before)
	st.Equal(t, "the closed day's findings", named(s.run(first).Result.Findings), found)
	for name, content := range s.archiveOf(month, 3) {
		if strings.HasPrefix(name, "days/") {
			st.Equal(t, name, content, archive[name])
		}
	}
	late, lateNet := s.vouchersOf(month.Next())
	st.Equal(t, "the correction names its day", strings.Contains(late, month.Next().First().String()+"-01,") && strings.Contains(late, "(for "+first.String()), true)

	st.Equal(t, "asking", s.period(approver, month, "reopen", "book it in its month"), st.Code(nil))
	st.Equal(t, "confirming alone", s.period(approver, month, "reopen", "yes"), "second_person_needed")
	st.Equal(t, "confirming as an operator", s.period(s.operator, month, "reopen", "yes"), "approver_needed")
	second := s.Client(st.Must(staff.Add(t.Context(), s.Pool, staff.Person{Name: "second", Role: staff.Approve}, "test", s.Now()))(t))
	st.Equal(t, "confirming", s.period(second, month, "reopen", "yes"), st.Code(nil))
	_, reopenedNet := s.vouchersOf(month)
	for role, amount := range reopenedNet {
		st.Equal(t, "closed and late "+string(role), closedNet[role]+lateNet[role], amount)
	}
	_, lateNet = s.vouchersOf(month.Next())
	st.Equal(t, "corrections after reopening", len(lateNet), 0)
	st.Equal(t, "history", len(st.Must(api.Get[api.PeriodHistory](t.Context(), s.operator, "/v1/periods"))(t).Events), 3)
}

func TestAClosedDayKeepsTheServicesOwnBooks(t *testing.T) {
	s := newShop(t)
	day := reconcile.DayOf(s.Now().In(beijing))
	month := periods.MonthOf(day)
	s.Sell("SO1001", "wechat")
	s.night(day)
	s.jump(month.Last()+1, "00:05")
	st.Equal(t, "closing", s.period(s.as(staff.Approve), month, "close", "a trial"), st.Code(nil))
	before := s.get("/v1/exports/" + day.String())
	must(t, s.Refund("SO1001", "RF1001", 1))
	s.start(day)
	st.Equal(t, "passes", s.count("runs WHERE finished_at IS NOT NULL AND day = '"+day.String()+"'") > 1, true)
	st.Equal(t, "the export's size", len(s.get("/v1/exports/"+day.String())), len(before))
}
