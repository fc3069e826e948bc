package server

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// bulkTimeout is for a route that moves a whole day's files or findings.
const bulkTimeout = 15 * time.Minute

func (s *server) runRoutes() []route {
	return slices.Concat([]route{
		withJSON(route{
			method: http.MethodGet, path: "/v1/runs", roles: viewers, query: pageParameters,
			summary: "List the days that were run, newest first.",
		}, s.listRuns),
		withJSON(route{
			method: http.MethodPost, path: "/v1/runs", roles: operators, status: http.StatusAccepted,
			summary: "Fetch a day's bills and reconcile it. If nothing differs from its last run, nothing changes.",
		}, s.startRun),
		withJSON(route{
			method: http.MethodGet, path: "/v1/runs/{date}", roles: viewers, timeout: bulkTimeout,
			query:   []parameter{{"result", "false leaves the result out."}},
			summary: "Read a day's state, versions, bills and result.",
		}, s.getRun),
		withJSON(route{
			method: http.MethodGet, path: "/v1/runs/{date}/findings", roles: viewers, timeout: bulkTimeout,
			query:   append([]parameter{{"list", "new, the default, open, decided or cleared."}}, pageParameters...),
			summary: "Page through a day's findings.",
		}, s.listFindings),
		withJSON(route{
			method: http.MethodPost, path: "/v1/runs/{date}/skip", roles: approvers, timeout: bulkTimeout,
			summary: "Leave a day that keeps failing as not checked, so that later days can run.",
		}, s.skipRun),
	}, s.runFileRoutes(), s.booksRoutes())
}

// takeTime lifts the limits that suit small requests. Only a caller with a token gets this far.
func (c *call) takeTime() {
	control := http.NewResponseController(c.ResponseWriter)
	deadline, _ := c.Deadline()
	_, _ = control.SetReadDeadline(deadline), control.SetWriteDeadline(deadline) // a writer with no deadlines needs none
}

func parseDay(field, text string) (reconcile.Day, error) {
	day, err := reconcile.ParseDay(text)
	if err != nil {
		return 0, refusal.ErrInvalidField.With("must be a date such as 2026-03-14").At(field)
	}
	return day, nil
}

// optionalDay gives zero for no text.
func optionalDay(field, text string) (reconcile.Day, error) {
	if text == "" {
		return 0, nil
	}
	return parseDay(field, text)
}

func (s *server) listRuns(c *call, _ api.None) (page api.RunPage, _ error) {
	cursor, limit, err := c.page()
	if err != nil {
		return page, err
	}
	before, err := optionalDay("cursor", cursor)
	if err != nil {
		return page, err
	}
	if page.Days, err = s.Runs.List(c, before, limit); len(page.Days) == limit {
		page.NextCursor = page.Days[limit-1].Day.String()
	}
	return page, err
}

func (s *server) startRun(c *call, in api.NewRun) (runs.Status, error) {
	day, err := parseDay("date", in.Date)
	if err == nil {
		err = s.Runs.Start(c, day)
	}
	if err != nil {
		return runs.Status{}, err
	}
	s.Logger.Info("run asked for", "date", day, "by", c.caller.Name)
	return s.Runs.Status(c, day)
}

func (s *server) getRun(c *call, _ api.None) (run api.Run, _ error) {
	c.takeTime()
	day, err := parseDay("date", c.path("date"))
	if err == nil {
		run.Day, err = s.Runs.Status(c, day)
	}
	if err == nil && len(run.Day.Runs) > 0 && c.request.URL.Query().Get("result") != "false" {
		run.Result, err = s.Runs.Result(c, day, day)
	}
	return run, err
}

func (s *server) listFindings(c *call, _ api.None) (page api.Findings, _ error) {
	c.takeTime()
	day, badDay := parseDay("date", c.path("date"))
	cursor, limit, badLimit := c.page()
	if err := cmp.Or(badDay, badLimit); err != nil {
		return page, err
	}
	offset, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || offset < 0 {
		return page, refusal.ErrInvalidField.With("must be the next_cursor of the page before").At("cursor")
	}
	page.Findings, page.Total, err = s.Runs.Findings(c, day, cmp.Or(runs.List(c.request.URL.Query().Get("list")), runs.ListNew), offset, limit)
	if next := offset + len(page.Findings); next < page.Total {
		page.NextCursor = strconv.Itoa(next)
	}
	return page, err
}

func (s *server) skipRun(c *call, in api.Grounds) (runs.Status, error) {
	c.takeTime()
	day, err := parseDay("date", c.path("date"))
	if err == nil {
		err = s.Runs.Skip(c, day, c.caller.Name, in.Reason)
	}
	if err != nil {
		return runs.Status{}, err
	}
	return s.Runs.Status(c, day)
}
