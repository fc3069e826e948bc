package text

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/reconctl/reconctl/reconcile/kinds"
)

var verb = regexp.MustCompile(`%(?:\[\d\])?([a-z])`)

func verbs(words string) (found []string) {
	for _, match := range verb.FindAllStringSubmatch(words, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func hasChinese(words string) bool {
	return strings.ContainsFunc(words, func(r rune) bool { return unicode.Is(unicode.Han, r) })
}

func TestEveryPhraseIsTranslated(t *testing.T) {
	for _, p := range catalogue {
		hasWords := strings.ContainsFunc(verb.ReplaceAllString(p.en, ""), unicode.IsLetter)
		switch {
		case p.en == "" || p.zh == "" || hasWords && !hasChinese(p.zh):
			t.Errorf("%q and %q: a translation is missing", p.en, p.zh)
		case !slices.Equal(verbs(p.en), verbs(p.zh)):
			t.Errorf("%q and %q take different arguments", p.en, p.zh)
		}
	}
}

func TestEveryKindHasGuidance(t *testing.T) {
	for _, kind := range kinds.All() {
		if g := Kinds[string(kind)]; slices.Contains([]Phrase{g.Name, g.Meaning, g.Action}, Phrase{}) {
			t.Errorf("%s lacks a name, a meaning or an action", kind)
		}
	}
}
