package main

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/service/config"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestATokenGoesInClearOnlyToThisMachine(t *testing.T) {
	for server, allowed := range map[string]bool{
		"https://pay.invalid": true, "http://localhost:8080": true, "http://127.0.0.1:8080": true, "http://[::1]:8080": true,
		"http://pay.invalid": false, "HTTP://192.0.2.1:8080": false, "http://localhost.pay.invalid": false, "http://localhost@pay.invalid": false,
	} {
		if err := checkServer(server); (err == nil) != allowed {
			t.Errorf("%s: got %v", server, err)
		}
	}
	// With no token the command makes no connection, whether or not the address is refused.
	t.Setenv("RECONCTL_TOKEN", "")
	var output bytes.Buffer
	run(t.Context(), []string{"reconctl", "switches", "list", "--server", "http://pay.invalid"}, &output, &output)
	if !strings.Contains(output.String(), "in clear") {
		t.Error(output.String())
	}
}

func TestATokenFollowsNoRedirect(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	web := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusFound))
	defer web.Close()
	var output bytes.Buffer
	st.Equal(t, "status", run(t.Context(), []string{"reconctl", "switches", "list", "--server", web.URL, "--token", "t"}, &output, &output), 1)
}

func TestTimesArePrintedAndReadInTheServersZone(t *testing.T) {
	w := st.New(t, func(c *config.Config) { st.Equal(t, "zone", c.Zone.UnmarshalText([]byte("Asia/Kathmandu")), nil) })
	st.Must(w.Limiter.Flip(t.Context(), "orders", false, "ann", "closed"))(t)
	web := httptest.NewServer(w.Handler)
	defer web.Close()
	var output bytes.Buffer
	run(t.Context(), []string{"reconctl", "switches", "list", "--server", web.URL, "--token", st.ShopToken}, &output, &output)
	if !strings.Contains(output.String(), "2026-03-14 07:45:00 +05:45") {
		t.Error(output.String())
	}

	w.Restock(st.SKU, 1)
	run(t.Context(), []string{"reconctl", "sale", "add", "spring", "--sku", st.SKU, "--starts", "2026-03-14 20:00", "--ends", "2026-03-14 21:00",
		"--server", web.URL, "--token", st.ShopToken}, &output, &output)
	if !strings.Contains(output.String(), "2026-03-14 20:00:00 +05:45") {
		t.Error(output.String())
	}
}
