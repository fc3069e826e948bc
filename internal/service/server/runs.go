package server

import (
	"net/http"
	"time"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// bulkTimeout is for a route that moves a whole day's files or findings.
const bulkTimeout = 15 * time.Minute

func (s *server) runRoutes() []route {
	return append([]route{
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
	}, s.runFileRoutes()...)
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
