package console

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/alexedwards/scs/v2"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

const languageCookie = "reconctl_language"

// visit is one request. Templates reach it as $, so what they use is exported.
type visit struct {
	context.Context
	wording
	Person staff.Person // zero before signing in

	console  *Console
	writer   http.ResponseWriter
	request  *http.Request
	sessions *scs.SessionManager
	status   int

	sent    url.Values     // the form that came, if one did
	refused *refusal.Error // why it was not acted on
}

// chooseLanguage takes the person's choice, and else Chinese if the configuration or the browser asks for it.
func (v *visit) chooseLanguage() {
	v.zone, v.language = v.console.Zone, text.English
	chosen := v.request.URL.Query().Get("lang")
	if chosen == string(text.English) || chosen == string(text.Chinese) {
		http.SetCookie(v.writer, &http.Cookie{
			Name: languageCookie, Value: chosen, Path: Root, MaxAge: 365 * 24 * 3600, HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: v.sessions.Cookie.Secure,
		})
	} else if cookie, err := v.request.Cookie(languageCookie); err == nil {
		chosen = cookie.Value
	} else if v.console.Language == text.Chinese || strings.HasPrefix(v.request.Header.Get("Accept-Language"), "zh") {
		chosen = string(text.Chinese)
	}
	if chosen == string(text.Chinese) {
		v.language = text.Chinese
	}
}

func (v *visit) now() time.Time { return v.console.Now().In(v.zone) }

// Today is the day in the business zone.
func (v *visit) Today() reconcile.Day { return reconcile.DayOf(v.now()) }

// Here is the page that is shown: the one asked for or, for a form, the one that it stood on.
func (v *visit) Here() string {
	if v.request.Method == http.MethodPost {
		return localPath(v.sent.Get("from"))
	}
	here := *v.request.URL
	query := here.Query()
	query.Del("lang")
	here.RawQuery = query.Encode()
	return localPath(here.RequestURI())
}

func (v *visit) hereURL() *url.URL {
	here, err := url.Parse(v.Here())
	if err != nil {
		return &url.URL{Path: Root}
	}
	return here
}

// Query gives a parameter of the page that is shown.
func (v *visit) Query(name string) string { return strings.TrimSpace(v.hereURL().Query().Get(name)) }

// With gives this page's address with one parameter changed. A list then starts again from its first page.
func (v *visit) With(name, value string) string {
	return v.link(func(query url.Values) {
		if name != "lang" {
			query.Del("after")
		}
		query.Set(name, value)
	})
}

func (v *visit) link(change func(url.Values)) string {
	here := v.hereURL()
	query := here.Query()
	change(query)
	for name := range query {
		if query.Get(name) == "" {
			query.Del(name)
		}
	}
	here.RawQuery = query.Encode()
	return here.RequestURI()
}

// In reports whether the page that is shown lies below a path of the console.
func (v *visit) In(path string) bool {
	here := v.hereURL().Path
	return here == Root+path || path != "" && strings.HasPrefix(here, Root+path+"/")
}

// May reports whether the person has a role, or a higher one.
func (v *visit) May(role staff.Role) bool { return v.Person.Role.Includes(role) }

// OutsideBooks reports whether the books are another system's.
func (v *visit) OutsideBooks() bool { return v.console.OutsideBooks }

func (v *visit) redirect(path string) { http.Redirect(v.writer, v.request, path, http.StatusSeeOther) }

// tell leaves a line for the top of the next page.
func (v *visit) tell(english string, args ...any) {
	v.sessions.Put(v, "notice", v.say(english, args...))
}

func parseDay(field, typed string) (reconcile.Day, error) {
	day, err := reconcile.ParseDay(typed)
	if err != nil {
		return 0, refusal.ErrInvalidField.With("must be a date such as 2026-03-14").At(field)
	}
	return day, nil
}
