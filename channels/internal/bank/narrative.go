package bank

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// A :86: line holds 65 characters, and some banks count the tag among them.
	fullLine = 65
	// A German subfield holds 27.
	fullSubfield = 27
	// A camt Ustrd holds 140.
	fullRemittance = 140
)

var (
	germanStart    = regexp.MustCompile(`^\s*\d{3}\s?\?\d\d`)
	germanSubfield = regexp.MustCompile(`\?\d\d`)
	germanKeyword  = regexp.MustCompile(`(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|COAM|OAMT|IBAN|BIC)\+`)
	dutchName      = regexp.MustCompile(`/(?:NAME|CNTP/[^/]*/[^/]*)/([^/]*)`)
)

// narrative is what a :86: field says about a movement.
type narrative struct {
	// readings holds the text, and then a second reading where a break may or may not part two words.
	readings     []string
	counterparty string
}

// rejoined gives the words that only the second reading has.
func (n narrative) rejoined() []string {
	if len(n.readings) < 2 {
		return nil
	}
	known := map[string]bool{}
	for word := range strings.FieldsSeq(n.readings[0]) {
		known[word] = true
	}
	return slices.DeleteFunc(strings.Fields(n.readings[1]), func(word string) bool { return known[word] })
}

func parseNarrative(lines []string) narrative {
	joined := strings.Join(lines, "")
	if germanStart.MatchString(joined) {
		return parseGerman(joined)
	}
	text := narrative{readings: unwrap(lines, fullLine, fullLine-len(":86:"))}
	if name := dutchName.FindStringSubmatch(joined); name != nil {
		text.counterparty = strings.TrimSpace(name[1])
	}
	return text
}

// parseGerman reads the subfields ?00 to ?63, across which one reference may run.
func parseGerman(joined string) narrative {
	var purpose, name, rest []string
	values := germanSubfield.Split(joined, -1)[1:]
	for i, marker := range germanSubfield.FindAllString(joined, -1) {
		switch {
		case marker[1] == '2' || marker[1] == '6':
			purpose = append(purpose, values[i])
		case marker == "?32" || marker == "?33":
			name = append(name, values[i])
		case marker == "?00":
			rest = append(rest, values[i])
		}
	}
	readings := unwrap(purpose, fullSubfield)
	for i, reading := range readings {
		readings[i] = germanKeyword.ReplaceAllString(reading, " $0")
	}
	readings[0] = joinWords(append(rest, readings[0])...)
	return narrative{readings: readings, counterparty: strings.TrimSpace(strings.Join(name, ""))}
}

// unwrap joins pieces of text. Banks break in the middle of a word, so a piece of the full width
// runs straight on. After any other the break may also part two words, and both readings are given.
func unwrap(pieces []string, full ...int) []string {
	var spaced strings.Builder
	for _, piece := range pieces {
		spaced.WriteString(piece)
		if !slices.Contains(full, utf8.RuneCountInString(piece)) {
			spaced.WriteByte(' ')
		}
	}
	return slices.Compact([]string{joinWords(spaced.String()), joinWords(strings.Join(pieces, ""))})
}

// joinWords joins texts and leaves one space between words.
func joinWords(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}
