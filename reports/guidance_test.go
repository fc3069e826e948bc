package reports

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
)

func TestNoAdviceMovesMoneyWhileAnotherReadingIsOpen(t *testing.T) {
	risky := regexp.MustCompile(`(?i)refund it|retry|repay|collect|deliver|pay again|原路|重试|补收|补退|并发货`)
	doubtful := []finding{
		{Kind: reconcile.OrderMissing},
		{Kind: reconcile.RefundMissing},
		{Kind: reconcile.AmountMismatch, Books: &reconcile.Evidence{Status: "INIT"}},
	}
	for _, kind := range reconcile.Kinds() {
		doubtful = append(doubtful, finding{Kind: kind, RefundID: "R1", Repaid: true}, finding{Kind: kind, RefundID: "R1", NeedsCarry: true},
			finding{Kind: kind, RefundID: "R1", Suggestion: &reconcile.Suggestion{}},
			finding{Kind: kind, Suggestion: &reconcile.Suggestion{Basis: reconcile.BasisNamed}})
	}
	for _, language := range []Language{English, Chinese} {
		equal(t, risky.MatchString(ExplainFinding(&finding{Kind: reconcile.PaidAfterCancel}, language).Action), true)
		for _, f := range doubtful {
			if action := ExplainFinding(&f, language).Action; action == "" || risky.MatchString(action) {
				t.Errorf("%+v: %q", f, action)
			}
		}
	}
}

// The engine has no list of these codes, so the test takes them from its source.
func TestEveryCodeOfTheEngineHasWords(t *testing.T) {
	declaration := regexp.MustCompile(`(?m)^\t(Class|Wait|Basis|Payout|Warn|Role)[A-Z]\w*\s+(?:\w+\s+)?= "(\w+)"`)
	terms := map[string]text.Terms{"Class": text.Classes, "Wait": text.WaitReasons, "Basis": text.Bases, "Payout": text.PayoutStates, "Role": text.Roles}
	sources, err := filepath.Glob("../reconcile/*.go")
	must(t, err)
	codes := 0
	for _, path := range sources {
		source, err := os.ReadFile(path)
		must(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(source), -1) {
			family, code := match[1], match[2]
			if _, ok := terms[family][code]; !ok && (family != "Warn" || text.ChineseWarnings[code] == "") {
				t.Errorf("%s: internal/base/text has no words for %s", path, strings.TrimSpace(match[0]))
			}
			codes++
		}
	}
	equal(t, codes > 40, true)
}

func TestARepaidFindingIsNotSaidToBeUnreturned(t *testing.T) {
	for _, kind := range []reconcile.Kind{reconcile.PaidAfterCancel, reconcile.DuplicatePayment} {
		if got := ExplainFinding(&finding{Kind: kind, Repaid: true}, English).Meaning; !strings.Contains(got, "full refund") {
			t.Errorf("%s means %q", kind, got)
		}
	}
}
