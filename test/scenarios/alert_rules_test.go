package scenarios_test

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// A rule on a metric that has been renamed would stay silent for ever.
func TestAlertRulesNameOnlyMetricsThatAreServed(t *testing.T) {
	t.Parallel()
	redis := st.Must(localredis.Start(t.Context()))(t)
	t.Cleanup(func() { _ = redis.Close() })
	w := st.New(t, func(c *config.Config) { c.RedisURL = config.NewSecret(redis.URL()) })
	w.Restock(st.SKU, 1)
	w.Sell("ORDER1", "wechat")
	st.Equal(t, "refund", st.Code(w.Refund("ORDER1", "REFUND1", st.Price)), "")
	w.Work()
	metrics := string(st.Must(io.ReadAll(st.Must(w.Shop.Open(t.Context(), http.MethodGet, "/metrics", "", nil))(t)))(t))
	rules := string(st.Must(os.ReadFile("../../docs/prometheus-alerts.yml"))(t))
	for _, name := range regexp.MustCompile(`reconctl_\w+|route="[^"]+"`).FindAllString(rules, -1) {
		if !strings.Contains(metrics, name+"{") && !strings.Contains(metrics, name+" ") && !strings.Contains(metrics, name+",") {
			t.Errorf("the rules name %s, which is not served", name)
		}
	}
}

func TestAlertRulesFire(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Fatal("promtool, which comes with Prometheus, is not installed: run scripts/install-missing promtool")
	}
	if output, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", "testdata/alert_rules.yml").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}
