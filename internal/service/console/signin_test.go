package console_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestAPersonSetsAPasswordSignsInAndIsRevoked(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	b, link := newTab(t, o.root), o.invite("olga")
	b.open(link)
	b.fill("#password", password)
	b.fill("#again", password+"!")
	b.follow("main button")
	b.sees("#again + .fault", "Must be the same as the password")
	b.fill("#password", password)
	b.fill("#again", password)
	b.follow("main button")
	b.sees("body", "Your password is set", "olga", "Not reconciled yet", "Nothing waits for you")
	st.Equal(t, "the cookies that a script can read", b.eval(`() => document.cookie`), "")

	b.follow("#sign-out")
	b.open(link)
	b.sees("main", "This link has been used or has expired")
	b.open("/tickets?severity=high")
	b.signIn("olga", "not the password")
	b.sees("#password + .fault", "The name or the password is wrong")
	st.Equal(t, "the name that was typed", b.value("#name"), "olga")
	b.signIn(" OLGA ", "ａ long enough password")
	st.Equal(t, "the filter that was asked for", b.value("[name=severity]"), "high")

	st.Equal(t, "revoking", staff.Revoke(t.Context(), o.Pool, "olga", "test", o.Now()), nil)
	b.open("")
	b.signIn("olga", password)
	b.sees("main", "The name or the password is wrong")

	for _, name := range []string{"vera", "anna"} {
		st.Equal(t, "revoking", staff.Revoke(t.Context(), o.Pool, name, "test", o.Now()), nil)
	}
	b.open("")
	b.sees("main", "reconctl people add")
}

func TestSessionsLinksAndTriesHaveLimits(t *testing.T) {
	t.Parallel()
	o := newOffice(t)
	first := o.callerOf("olga")
	signIn := func(name, password string, more ...string) answer {
		return o.stranger().post("/sign-in", url.Values{"name": {name}, "password": {password}, "from": {"/console/sign-in?next=//elsewhere.test"}}, more...)
	}

	plain := signIn("olga", password)
	st.Equal(t, "where a foreign next leads", plain.header.Get("Location"), "/console")
	if cookie := plain.header.Get("Set-Cookie"); !strings.Contains(cookie, "HttpOnly") || !strings.Contains(cookie, "SameSite=Lax") || strings.Contains(cookie, "Secure") {
		t.Errorf("the cookie over plain HTTP is %s", cookie)
	}
	st.Equal(t, "Secure behind TLS", strings.Contains(signIn("olga", password, "X-Forwarded-Proto", "https").header.Get("Set-Cookie"), "Secure"), true)

	for _, name := range []string{"olga", "nobody"} {
		var judged atomic.Int64
		var tries sync.WaitGroup
		for range 9 {
			tries.Go(func() {
				if signIn(name, "a guess").status != http.StatusTooManyRequests {
					judged.Add(1)
				}
			})
		}
		tries.Wait()
		st.Equal(t, "guesses judged for "+name, judged.Load(), 5)
	}
	st.Equal(t, "the right password, too soon", signIn("olga", password).status, http.StatusTooManyRequests)
	o.Skip(15 * time.Minute)
	st.Equal(t, "the right password, later", signIn("olga", password).status, http.StatusSeeOther)

	st.Equal(t, "a session", first.get("").status, http.StatusOK)
	second := o.callerOf("olga")
	st.Equal(t, "that session after a new password", first.get("").status, http.StatusSeeOther)
	st.Equal(t, "sessions of over twelve hours", o.count(`SELECT count(*) FROM sessions WHERE expiry > now() + interval '12 hours'`), 0)
	st.Must(o.Pool.Exec(t.Context(), `UPDATE sessions SET expiry = expiry - interval '12 hours'`))(t)
	st.Equal(t, "a session that has expired", second.get("").status, http.StatusSeeOther)

	link := o.invite("anna")
	short := o.stranger().post("/welcome", url.Values{"from": {"/console" + link}, "password": {"short"}, "again": {"short"}})
	st.Equal(t, "a short password", short.status, http.StatusUnprocessableEntity)
	o.Pass(staff.InvitationLife)
	st.Equal(t, "an old link", o.stranger().get(link).status, http.StatusNotFound)
	st.Equal(t, "rows left after tidying", o.count(`SELECT (SELECT count(*) FROM sessions) + (SELECT count(*) FROM sign_in_tries)`), 0)
}
