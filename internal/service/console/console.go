// Package console is the web console in which finance staff work. It calls the same code as the API, under the same roles.
//
// To add a page, write its routes and its data in a file of their own, add them to [Console.routes], put its template in
// templates/ and, if it belongs in the menu, a line in templates/frame.html. Its words go in the catalogue, as text.Screens.
package console

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/alexedwards/scs/v2"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/backoffice/periods"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/ticketflow"
	"github.com/reconctl/reconctl/internal/backoffice/uploads"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile/runs"
)

// Root is the path below which the console is served.
const Root = "/console"

// Options are what the pages call.
type Options struct {
	PublicURL     string // may be empty
	Zone          *time.Location
	Language      text.Language // for a browser that has chosen none
	Accounts      []string      // those that have bills
	OutsideBooks  bool
	ApprovalAbove ticketflow.Limit

	Pool   *pgxpool.Pool
	Now    func() time.Time
	Logger *slog.Logger

	Machine *fsm.Machine
	Desk    *ticketflow.Desk
	Runs    *runs.Runner
	Files   nightly.Files

	Calendar periods.Calendar
}

// Console serves the pages. It holds no state, so any number may share a database.
type Console struct {
	Options
	tray          uploads.Tray
	public        url.URL
	plain, secure *scs.SessionManager // they differ only in their cookies
}

// New makes a console.
func New(o Options) *Console {
	c := &Console{
		Options: o, tray: uploads.Tray{Pool: o.Pool, Runs: o.Runs, OutsideBooks: o.OutsideBooks, Zone: o.Zone, Now: o.Now},
	}
	c.plain, c.secure = c.newSessions(false), c.newSessions(true)
	if public, err := url.Parse(o.PublicURL); err == nil {
		c.public = *public
	}
	return c
}

// A route is a page, or an action that a form of a page sends.
type route struct {
	path string     // below Root, as a pattern of http.ServeMux
	role staff.Role // the least that may use it; empty if nobody need be signed in
	slow bool       // it moves whole files
	// show writes the page. For an action, it writes again the page whose form was refused.
	show func(*visit) error
	// act does what a form asks, and gives the path to go on to.
	act func(*visit) (next string, err error)
}

func (c *Console) routes() []route {
	return slices.Concat(
		c.signInRoutes(),
		c.overviewRoutes(),
		c.importRoutes(),
		c.mappingRoutes(),
		c.dayRoutes(),
		c.monthRoutes(),
		c.ticketListRoutes(),
		c.ticketRoutes(),
		c.pairingRoutes(),
		c.approvalRoutes(),
		c.searchRoutes(),
	)
}

// Beside gives a handler that serves the console, leads / to it, and leaves every other path to the API.
func (c *Console) Beside(api http.Handler) http.Handler {
	pages := http.NewServeMux()
	for _, r := range c.routes() {
		method := http.MethodGet
		if r.act != nil {
			method = http.MethodPost
		}
		pages.Handle(method+" "+Root+r.path, c.serve(r))
	}
	pages.Handle("GET "+Root+"/static/{file}", http.HandlerFunc(serveStatic))
	pages.Handle("GET "+Root+"/{$}", http.RedirectHandler(Root, http.StatusFound))
	pages.Handle(Root+"/", c.serve(route{role: staff.View, show: func(*visit) error { return errNoPage }}))

	sameOrigin := http.NewCrossOriginProtection()
	// A proxy may hand on another Host than the browser used. With no public URL there is no further origin to trust.
	_ = sameOrigin.AddTrustedOrigin(c.public.Scheme + "://" + c.public.Host)
	guarded := withSafeHeaders(sameOrigin.Handler(pages))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/" && r.Method == http.MethodGet:
			http.Redirect(w, r, Root, http.StatusFound)
		case isInConsole(r.URL.Path):
			guarded.ServeHTTP(w, r)
		default:
			api.ServeHTTP(w, r)
		}
	})
}

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy",
			"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// Tidy deletes the sessions, uploads and other rows that have had their time.
func (c *Console) Tidy(ctx context.Context) error {
	_, err := c.Pool.Exec(ctx, `WITH ended AS (DELETE FROM sessions WHERE expiry < now()) DELETE FROM sent_forms WHERE at < $1`, c.Now().Add(-sessionLife))
	return errors.Join(err, staff.ForgetTries(ctx, c.Pool, c.Now()), c.tray.Tidy(ctx))
}
