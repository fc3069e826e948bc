package server

import (
	"net/http"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/api"
)

func (s *server) periodRoutes() []route {
	return []route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/periods", roles: viewers,
			summary: "List every closing and reopening of a month, oldest first.",
		}, func(c *call, _ api.None) (api.PeriodHistory, error) {
			events, err := s.Calendar.History(c)
			return api.PeriodHistory{Events: events}, err
		}),
		withJSON(route{
			method: http.MethodGet, path: "/v1/periods/{month}", roles: viewers, timeout: bulkTimeout,
			summary: "Read whether a month is closed, and what in it is unchecked or open.",
		}, onMonth(func(c *call, month periods.Month, _ api.None) (periods.Status, error) {
			return s.Calendar.Status(c, month)
		})),
		withJSON(route{
			method: http.MethodPost, path: "/v1/periods/{month}/close", roles: approvers, timeout: bulkTimeout,
			summary: "Close a month. It needs a reason if anything in it is unchecked or open.",
		}, onMonth(func(c *call, month periods.Month, in api.Closing) (periods.Status, error) {
			return s.Calendar.Close(c, month, c.caller.Name, in.Reason)
		})),
		withJSON(route{
			method: http.MethodPost, path: "/v1/periods/{month}/reopen", roles: operators, timeout: bulkTimeout,
			summary: "Ask for a month to be reopened or, as an approver, confirm another person's request.",
		}, onMonth(func(c *call, month periods.Month, in api.Grounds) (periods.Status, error) {
			return s.Calendar.Reopen(c, month, c.caller.Name, in.Reason, c.caller.Role.Includes(staff.Approve))
		})),
		withJSON(route{
			method: http.MethodGet, path: "/v1/vouchers/{period}", roles: viewers, timeout: bulkTimeout,
			summary: "Read the entries of a date or a month, with the chart of accounts, from which reconctl report writes vouchers.",
		}, func(c *call, _ api.None) (api.Vouchers, error) {
			c.takeTime()
			from, to, err := parsePeriod(c.path("period"))
			if err != nil {
				return api.Vouchers{}, err
			}
			booked, err := s.Calendar.Vouchers(c, from, to)
			return api.Vouchers{Vouchers: booked, Language: s.Language}, err
		}),
		{
			method: http.MethodGet, path: "/v1/periods/{month}/archive", roles: viewers, timeout: bulkTimeout, handle: s.getArchive,
			summary: "Download a zip of all that an auditor needs of a month.",
			query:   []parameter{{"lang", "en or zh; the configured language if absent."}},
		},
	}
}

func onMonth[In any](work func(*call, periods.Month, In) (periods.Status, error)) func(*call, In) (periods.Status, error) {
	return func(c *call, in In) (periods.Status, error) {
		c.takeTime()
		month, err := periods.ParseMonth(c.path("month"))
		if err != nil {
			return periods.Status{}, err
		}
		return work(c, month, in)
	}
}

func (s *server) getArchive(c *call) error {
	c.takeTime()
	month, err := periods.ParseMonth(c.path("month"))
	if err != nil {
		return err
	}
	language, err := s.languageOf(c)
	if err != nil {
		return err
	}
	return s.sendZip(c, "export-"+string(month)+".zip", func(add nightly.AddFile) error { return s.Calendar.Archive(c, month, language, add) })
}
