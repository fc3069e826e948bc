package text

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

const root = "../../.."

// A use is a piece of text in the source, and the function or the field that it is given to.
type use struct{ path, taker, words string }

var (
	anyVerb       = regexp.MustCompile(`%[-+#.\d]*(?:\[\d\])?[a-z]`)
	leadingBlanks = regexp.MustCompile(`^((line )?\S+[:;] )+`) // a file's name, a flag or another error, which is worded apart
	sayInTemplate = regexp.MustCompile(`\bsay ("(?:[^"\\]|\\.)*")`)
)

// outline makes every verb alike, since the catalogue needs no widths.
func outline(words string) string { return anyVerb.ReplaceAllString(words, "%s") }

// flatten joins the parts of a sum of strings, with a verb for each that is not spelt out, and looks inside fmt.Sprintf.
func flatten(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.BasicLit:
		if words, err := strconv.Unquote(e.Value); err == nil && e.Kind == token.STRING {
			return words
		}
	case *ast.BinaryExpr:
		return flatten(e.X) + flatten(e.Y)
	case *ast.CallExpr:
		if nameOf(e.Fun) == "Sprintf" {
			return flatten(e.Args[0])
		}
	}
	return "%s"
}

func nameOf(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	}
	return ""
}

func usesInGo(path string, source []byte) (found []use, _ error) {
	file, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			for _, arg := range node.Args {
				found = append(found, use{path, nameOf(node.Fun), flatten(arg)})
			}
		case *ast.KeyValueExpr:
			found = append(found, use{path, nameOf(node.Key), flatten(node.Value)})
		case *ast.BasicLit, *ast.BinaryExpr:
			found = append(found, use{path, "", flatten(node.(ast.Expr))})
		}
		return true
	})
	return found, nil
}

var allUses = sync.OnceValues(func() (found []use, _ error) {
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(root, path)
		name, kind := filepath.ToSlash(name), filepath.Ext(path)
		switch {
		case err != nil:
			return err
		case name == "internal/base/text" || name == "test" || entry.Name() == "testdata" || entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case strings.HasSuffix(name, "_test.go") || kind != ".go" && kind != ".html":
			return nil
		}
		source, err := os.ReadFile(path)
		if kind == ".go" && err == nil {
			uses, err := usesInGo(name, source)
			found = append(found, uses...)
			return err
		}
		for _, match := range sayInTemplate.FindAllSubmatch(source, -1) {
			words, _ := strconv.Unquote(string(match[1]))
			found = append(found, use{name, "say", words})
		}
		return err
	})
	return found, err
})

// usesBy gives the words that are handed to some functions or fields, in files whose paths start in one of some ways.
func usesBy(t *testing.T, takers []string, folders ...string) (found []use) {
	t.Helper()
	all, err := allUses()
	if err != nil {
		t.Fatal(err)
	}
	for _, u := range all {
		inFolder := slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(u.path, folder) })
		if inFolder && (takers == nil || slices.Contains(takers, u.taker)) && strings.ContainsAny(anyVerb.ReplaceAllString(u.words, ""), "AEIOUaeiouyf") {
			found = append(found, u)
		}
	}
	if len(found) == 0 {
		t.Fatalf("nothing in %q is given to %q", folders, takers)
	}
	return found
}

func TestScreensHoldAllThatIsSaidAndNothingElse(t *testing.T) {
	said := map[string]bool{}
	for _, u := range usesBy(t, []string{"say", "Say", "tell", "headings"}, "cmd/", "internal/service/console/", "internal/tools/demo/serve.go", "internal/tools/demo/stage.go") {
		if _, known := Screens[u.words]; !known && !said[u.words] {
			t.Errorf("%s: add to Screens: %q", u.path, u.words)
		}
		said[u.words] = true
	}
	for english := range Screens {
		if !said[english] {
			t.Errorf("nothing says %q", english)
		}
	}
}

func TestMessagesHoldAllThatAClerkMeets(t *testing.T) {
	known := map[string]bool{}
	for _, p := range messages {
		known[outline(p.en)] = true
	}
	for _, u := range slices.Concat(
		usesBy(t, []string{"Problem", "Advice", "Fail", "FailRow", "NoHeader"}, "internal/formats/", "channels/internal/", "channels/statements/", "reconcile/"),
		usesBy(t, []string{"With"}, "internal/backoffice/ticketflow/", "internal/backoffice/staff/", "internal/backoffice/uploads/",
			"internal/backoffice/periods/", "internal/service/console/", "reconcile/runs/"),
		usesBy(t, []string{"New"}, "internal/backoffice/periods/", "internal/service/console/"),
		usesBy(t, []string{"Errorf"}, "reconcile/files/", "reports/vouchers/"),
		usesBy(t, []string{"Evidence"}, "fsm/", "jobs/", "internal/"),
	) {
		own := leadingBlanks.ReplaceAllString(outline(u.words), "")
		if !known[outline(u.words)] && !known[own] && strings.Contains(own, " ") {
			t.Errorf("%s: add to the messages: %q", u.path, u.words)
			known[own] = true
		}
	}
}

// A message that is reworded in the source would otherwise fall back to English, unnoticed.
func TestMessagesAreStillInTheSource(t *testing.T) {
	var source strings.Builder
	for _, u := range usesBy(t, nil, "") {
		source.WriteString(outline(u.words) + "\n")
	}
	for _, p := range messages {
		if !strings.Contains(source.String(), strings.TrimSuffix(outline(p.en), ".")) {
			t.Errorf("the source no longer has %q", p.en)
		}
	}
}

func TestEveryMessageIsRecognisedOnceFilledIn(t *testing.T) {
	fill := func(words string) string {
		return verbPattern.ReplaceAllStringFunc(words, func(verb string) string {
			return map[byte]string{'s': "x.csv", 'd': "7", 'q': `"a; b"`}[verb[len(verb)-1]]
		})
	}
	for _, p := range messages {
		if got := Chinese.Reword(fill(p.en)); got != fill(p.zh) {
			t.Errorf("%q became %q, not %q", fill(p.en), got, fill(p.zh))
		}
	}
}

func TestReword(t *testing.T) {
	for english, want := range map[string]string{
		`orders.csv:12: column "金额": "is empty" is negative; write it without a sign; refunds have a column or a table of their own`: `orders.csv:12："金额" 列："is empty" 是负数；请去掉负号；退款应放在单独的列或表中`,
		"The channel captured 19.90 CNY, but the order is for 20.00 CNY.":                                                            "渠道已收款 19.90 CNY，但订单金额是 20.00 CNY。",
		"a.csv: is empty\nb.csv: is a PDF":                   "a.csv：是空的\nb.csv：是 PDF 文件",
		"Rang the bank at 10:30; no answer. Will try again.": "Rang the bank at 10:30; no answer. Will try again.",
	} {
		if got := Chinese.Reword(english); got != want {
			t.Errorf("%q became %q, not %q", english, got, want)
		}
		if got := English.Reword(english); got != english {
			t.Errorf("%q became %q in English", english, got)
		}
	}
}

func TestEveryActionHasANameAndAnEffect(t *testing.T) {
	for _, kind := range kinds.All() {
		for _, action := range kind.Actions() {
			if TicketActions[string(action)] == (Phrase{}) || ActionEffects[string(action)] == (Phrase{}) {
				t.Errorf("%s lacks a name or an effect", action)
			}
		}
	}
}

func TestABlankStopsAtTheEndOfItsSentence(t *testing.T) {
	got := Chinese.Reword("Expected: PAYMENT 159.20 CNY. Found: PAYMENT 159.20 CNY.")
	if want := "应有：收款 159.20 CNY。实际：收款 159.20 CNY。"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
