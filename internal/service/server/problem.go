package server

import (
	"errors"
	"net/http"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

var statusOfClass = map[refusal.Class]int{
	refusal.Invalid:     http.StatusBadRequest,
	refusal.NotFound:    http.StatusNotFound,
	refusal.Conflict:    http.StatusConflict,
	refusal.Forbidden:   http.StatusForbidden,
	refusal.TooMany:     http.StatusTooManyRequests,
	refusal.Unavailable: http.StatusServiceUnavailable,
}

// problemOf keeps the cause of a failure for the log: the caller need only know to send the request again.
func (s *server) problemOf(route string, err error) *api.Problem {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return &api.Problem{Status: statusOfClass[refused.Class], Code: refused.Code, Detail: refused.Error(), Field: refused.Field}
	}
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	s.complain(route, err)
	return &api.Problem{
		Status: http.StatusServiceUnavailable, Code: "unavailable",
		Detail: "the request could not be finished, and may or may not have taken effect; send the same request again",
	}
}

func (s *server) complain(route string, err error) {
	s.complaints.Do(func() { s.Logger.Error("request failed", "route", route, "error", err) })
}

func writeProblem(w http.ResponseWriter, problem *api.Problem) {
	titled := *problem
	titled.Title = http.StatusText(problem.Status)
	if (problem.Status == http.StatusServiceUnavailable || problem.Status == http.StatusTooManyRequests) && w.Header().Get("Retry-After") == "" {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, problem.Status, "application/problem+json", titled)
}
