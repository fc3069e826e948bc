package console

import (
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/alexedwards/scs/pgxstore"
	"github.com/alexedwards/scs/v2"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
)

// sessionLife is a long working day.
const sessionLife = 12 * time.Hour

// InvitationPath is where a person sets a password, with the code of [staff.Invite].
func InvitationPath(code string) string {
	return Root + "/welcome?" + url.Values{"code": {code}}.Encode()
}

func (c *Console) newSessions(secure bool) *scs.SessionManager {
	// The library's own constructor would start a store in memory, with a goroutine that never ends.
	return &scs.SessionManager{
		Store: pgxstore.NewWithCleanupInterval(c.Pool, 0), Codec: scs.GobCodec{}, HashTokenInStore: true, Lifetime: sessionLife,
		Cookie: scs.SessionCookie{Name: "reconctl_session", Path: Root, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: secure, Persist: true},
		ErrorFunc: func(w http.ResponseWriter, r *http.Request, err error) {
			c.Logger.Error("console session failed", "error", err)
			v := &visit{console: c, writer: w, request: r, sessions: c.sessionsFor(r)}
			v.chooseLanguage()
			http.Error(w, v.say("The database cannot be reached. Try again in a moment."), http.StatusServiceUnavailable)
		},
	}
}

// sessionsFor marks the cookie Secure on any sign of TLS, which a proxy usually ends.
func (c *Console) sessionsFor(r *http.Request) *scs.SessionManager {
	if r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(r.Referer(), "https://"+r.Host+"/") || c.public.Scheme == "https" && r.Host == c.public.Host {
		return c.secure
	}
	return c.plain
}

// identify looks the person up for each request, so that a revocation holds at once.
func (v *visit) identify() (found bool, err error) {
	if login := v.sessions.GetString(v, "login"); login != "" {
		v.Person, found, err = staff.FindLogin(v, v.console.Pool, staff.Login(login))
	}
	return found, err
}

func (c *Console) signInRoutes() []route {
	return []route{
		{path: "/sign-in", show: c.showSignIn},
		{path: "/sign-in", show: c.showSignIn, act: c.signIn},
		{path: "/welcome", show: c.showWelcome},
		{path: "/welcome", show: c.showWelcome, act: c.setPassword},
		{path: "/sign-out", show: c.showSignIn, act: func(v *visit) (string, error) { return Root + "/sign-in", v.sessions.Destroy(v) }},
	}
}

type signInPage struct{ Nobody bool }

func (c *Console) showSignIn(v *visit) error {
	names, err := staff.Names(v, c.Pool)
	if err != nil {
		return err
	}
	return v.render("signin", v.say("Sign in"), signInPage{Nobody: len(names) == 0})
}

func (c *Console) signIn(v *visit) (string, error) {
	login, err := staff.SignIn(v, c.Pool, v.sent.Get("name"), v.sent.Get("password"), c.Now())
	if err != nil {
		return "", err
	}
	return localPath(v.Query("next")), v.begin(login)
}

// begin gives the session a new token, so that one that was planted beforehand is worth nothing.
func (v *visit) begin(login staff.Login) error {
	err := v.sessions.RenewToken(v)
	if err == nil {
		v.sessions.Put(v, "login", string(login))
	}
	return err
}

type welcomePage struct {
	staff.Person
	Shortest int
}

func (c *Console) showWelcome(v *visit) error {
	person, err := staff.Invited(v, c.Pool, v.Query("code"), c.Now())
	if err != nil {
		return err
	}
	return v.render("welcome", v.say("Choose your password"), welcomePage{person, staff.ShortestPassword})
}

func (c *Console) setPassword(v *visit) (string, error) {
	if v.sent.Get("password") != v.sent.Get("again") {
		return "", refusal.ErrInvalidField.With("must be the same as the password").At("again")
	}
	login, err := staff.SetPassword(v, c.Pool, v.Query("code"), v.sent.Get("password"), c.Now())
	if err != nil {
		return "", err
	}
	v.tell("Your password is set.")
	return Root, v.begin(login)
}
