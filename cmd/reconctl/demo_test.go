package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestTheDemoTellsItsStoryAndItsFilesGiveTheSameFindings(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	in := func(name string) string { return filepath.Join(folder, name) }
	output := func(args ...string) string {
		var out bytes.Buffer
		if status := run(t.Context(), append([]string{"reconctl"}, args...), &out, &out); status != 0 {
			t.Fatalf("%s exited with %d:\n%s", args[0], status, &out)
		}
		return out.String()
	}
	findings := func(name string) (found []string) {
		text := strings.TrimPrefix(string(st.Must(os.ReadFile(in(name)))(t)), "\uFEFF")
		rows := st.Must(csv.NewReader(strings.NewReader(text)).ReadAll())(t)
		for _, row := range rows[1:] {
			found = append(found, row[slices.Index(rows[0], "kind")]+" "+row[slices.Index(rows[0], "order_id")])
		}
		return slices.Sorted(slices.Values(found))
	}

	told := output("demo", "--out", folder)
	for _, line := range []string{"The order stays CANCELLED, and 1 refund returns the ¥19.90", "¥30.10 is left", "repaired", "for a person", "The brake is on for alipay"} {
		if !strings.Contains(told, line) {
			t.Errorf("the story lacks %q:\n%s", line, told)
		}
	}
	nightly := findings("findings.csv")
	for _, planted := range []string{
		"DUPLICATE_LINE SO2001", "FEE_MISMATCH SO2002", "AMOUNT_MISMATCH SO2003", "CALLBACK_LOST SO3001", "PAID_AFTER_CANCEL SO3002", "ORDER_MISSING SO9999",
	} {
		st.Equal(t, planted+" is found", slices.Contains(nightly, planted), true)
	}
	st.Must(os.Stat(in("report.xlsx")))(t)

	var record struct{ Date string }
	st.Equal(t, "run.json", json.Unmarshal(st.Must(os.ReadFile(in("run.json")))(t), &record), nil)
	output("reconcile", "--date", record.Date, "--orders", in("orders.csv"), "--items", in("items.csv"), "--refunds", in("refunds.csv"), "--stock", in("stock.csv"),
		"--statement", in("statements"), "--fee-rate", "wechat=0.6%", "--fee-rate", "alipay=0.6%", "--findings", in("again.csv"))
	st.Equal(t, "the file command's findings", findings("again.csv"), nightly)
}
