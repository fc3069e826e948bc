package server

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

const (
	// databaseTimeout makes an exhausted pool or a hung database a quick failure, and is inside the five
	// seconds that WeChat Pay waits.
	databaseTimeout = 4500 * time.Millisecond
	// channelTimeout is for a route that waits for channels.
	channelTimeout = 20 * time.Second
)

// route is one operation of the API.
type route struct {
	method, path string
	summary      string
	roles        []staff.Role // who may call it; anyone if nil
	query        []parameter
	urgency      urgency
	status       int           // of a success; 200 if zero
	timeout      time.Duration // databaseTimeout if zero

	request, response reflect.Type // of the JSON bodies; nil for any other
	queued            reflect.Type // of the body of a 202, if the route can give one
	handle            func(*call) error
}

// urgency says what yields under overload.
type urgency int

const (
	background urgency = iota // reports and lists yield first
	trade                     // then new orders
	essential                 // and callbacks and refunds last
	always                    // probes and switches are never shed
)

type parameter struct{ name, description string }

// call is one request in hand.
type call struct {
	context.Context
	http.ResponseWriter
	request *http.Request
	caller  staff.Person
	status  int
}

// WriteHeader notes the status for the metrics.
func (c *call) WriteHeader(status int) {
	c.status = status
	c.ResponseWriter.WriteHeader(status)
}

// Unwrap is for http.ResponseController.
func (c *call) Unwrap() http.ResponseWriter { return c.ResponseWriter }

func (c *call) path(name string) string { return c.request.PathValue(name) }

// noteRepeat marks an answer that was given before.
func (c *call) noteRepeat(outcome fsm.Outcome) {
	if outcome == fsm.Repeated {
		c.Header().Set("Idempotent-Replayed", "true")
	}
}

var pageParameters = []parameter{
	{"cursor", "The next_cursor of the page before; from the start if absent."},
	{"limit", "The most to give, from 1 to 1000; 100 if absent."},
}

// page reads pageParameters.
func (c *call) page() (cursor string, limit int, err error) {
	query := c.request.URL.Query()
	if limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), "100")); err != nil || limit < 1 || limit > 1000 {
		return "", 0, refusal.ErrInvalidField.With("must be from 1 to 1000").At("limit")
	}
	return query.Get("cursor"), limit, nil
}

// withJSON completes a route that takes and gives JSON. The handler may set call.status.
func withJSON[In, Out any](r route, handle func(*call, In) (Out, error)) route {
	r.response = reflect.TypeFor[Out]()
	if in := reflect.TypeFor[In](); in != reflect.TypeFor[api.None]() {
		r.request = in
	}
	r.handle = func(c *call) error {
		var in In
		if r.request != nil {
			if err := readJSON(c, &in); err != nil {
				return err
			}
		}
		out, err := handle(c, in)
		if err == nil {
			writeJSON(c, c.status, "application/json", out)
		}
		return err
	}
	return r
}

func writeJSON[Body any](w http.ResponseWriter, status int, contentType string, body Body) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // a link's & stays readable
	_ = encoder.Encode(body)     // it fails only if the client has gone
}

// handle sheds before it authorises, because looking up a person's token takes a connection.
func (s *server) handle(c *call, r route) error {
	done, err := s.admit(c, r.urgency)
	if err != nil {
		return err
	}
	defer done()
	if err := s.authorise(c, r.roles); err != nil {
		return err
	}
	return r.handle(c)
}

// serve puts round a route what every request goes through.
func (s *server) serve(r route) http.HandlerFunc {
	name := r.method + " " + r.path
	duration := s.durations.WithLabelValues(name)
	return func(w http.ResponseWriter, request *http.Request) {
		started := time.Now() // a stopwatch, not the business clock
		ctx, cancel := context.WithTimeout(request.Context(), cmp.Or(r.timeout, databaseTimeout))
		defer cancel()
		c := &call{Context: ctx, ResponseWriter: w, request: request, status: cmp.Or(r.status, http.StatusOK)}
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if err := s.handle(c, r); err != nil {
			writeProblem(c, s.problemOf(name, err))
		}
		elapsed := time.Since(started)
		duration.Observe(elapsed.Seconds())
		s.requests.WithLabelValues(name, strconv.Itoa(c.status)).Inc()
		s.Logger.Debug("request", "route", name, "status", c.status, "caller", c.caller.Name, "elapsed", elapsed)
	}
}
