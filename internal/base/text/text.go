// Package text is the one catalogue of the words that people read, in English and Chinese.
//
// To give another package its words, add a file here that is named for it, and declare each with phrase or in a [Terms].
// The package's test then checks that both languages are there, and take the same arguments.
package text

import "fmt"

// Language is a language of the catalogue. Any value but Chinese means English.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh"
)

// A Phrase is one piece of text in every language. The zero value is empty in all.
type Phrase struct{ en, zh string }

// catalogue holds every phrase that the package declares.
var catalogue []Phrase

func phrase(en, zh string) Phrase {
	catalogue = append(catalogue, Phrase{en, zh})
	return Phrase{en, zh}
}

// Verbatim is text that reads the same in every language, such as a name from a file.
func Verbatim(s string) Phrase { return Phrase{s, s} }

// In gives the phrase in a language. Any arguments fill in its verbs, as in fmt.Sprintf.
func (p Phrase) In(language Language, args ...any) string {
	words := p.en
	if language == Chinese {
		words = p.zh
	}
	if len(args) == 0 {
		return words
	}
	return fmt.Sprintf(words, args...)
}

// Forms gives the phrase in every language, for a reader that must recognise it in any.
func (p Phrase) Forms() []string { return []string{p.en, p.zh} }

// Terms gives the words for a set of codes.
type Terms map[string]Phrase

// In gives a code's words. One that has none stands as it is.
func (t Terms) In(language Language, code string) string {
	if p, ok := t[code]; ok {
		return p.In(language)
	}
	return code
}

// A Noun is something that is counted. Its Chinese includes the measure word.
type Noun struct{ one, many Phrase }

func noun(one, many, zh string) Noun { return Noun{phrase(one, zh), phrase(many, zh)} }

// For gives the form that follows the number n.
func (n Noun) For(count int64) Phrase {
	if count == 1 {
		return n.one
	}
	return n.many
}
