package bank

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconctl/reconctl/reconcile"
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
	// Some banks give the code in a field of its own, and then again before the subfields.
	subfieldsStart = regexp.MustCompile(`^\s*(\d{3})?(?:\d{3})?\s?([?~<>^])\d\d`)
	subfieldMarks  = map[byte]*regexp.Regexp{
		'?': regexp.MustCompile(`\?\d\d`), '~': regexp.MustCompile(`~\d\d`), '^': regexp.MustCompile(`\^\d\d`),
		'<': regexp.MustCompile(`<\d\d`), '>': regexp.MustCompile(`>\d\d`),
	}
	germanKeyword = regexp.MustCompile(`(EREF|KREF|MREF|CRED|DEBT|SVWZ|ABWA|ABWE|COAM|OAMT|IBAN|BIC)\+`)
	dutchName     = regexp.MustCompile(`/(?:NAME|CNTP/[^/]*/[^/]*)/([^/]*)`)

	originalAmount = regexp.MustCompile(`/OCMT/+([A-Z]{3}) ?(\d+(?:[,.]\d*)?)|OAMT\+ ?()(\d+(?:[,.]\d*)?)`)
	statedCharges  = regexp.MustCompile(`/CHGS/+([A-Z]{3}) ?(\d+(?:[,.]\d*)?)`)
)

// remittance is text that a bank has cut into pieces.
type remittance struct {
	text string
	// otherWords are those that the text has if a break is read the other way, as parting two words or as not.
	otherWords []string
}

// unwrap joins pieces of text. Banks break in the middle of a word, so a piece of the full width
// runs straight on, and any other ends a word. Neither is sure.
func unwrap(pieces []string, full ...int) remittance {
	if len(pieces) <= 1 {
		return remittance{text: joinWords(pieces...)}
	}
	var likely strings.Builder
	others := strings.Fields(strings.Join(pieces, ""))
	for i, piece := range pieces {
		likely.WriteString(piece)
		if !slices.Contains(full, utf8.RuneCountInString(piece)) {
			likely.WriteByte(' ')
		}
		if i+1 < len(pieces) {
			others = append(others, wordsAtBreak(piece, pieces[i+1])...)
		}
	}
	text := joinWords(likely.String())
	return remittance{text, newWords(text, others)}
}

// newWords gives, once each, the words that the text lacks.
func newWords(text string, words []string) (fresh []string) {
	known := map[string]bool{}
	for word := range strings.FieldsSeq(text) {
		known[word] = true
	}
	for _, word := range words {
		if !known[word] {
			known[word], fresh = true, append(fresh, word)
		}
	}
	return fresh
}

// wordsAtBreak gives what could be an id at a break: the word across it, and each half unless it cuts a number.
func wordsAtBreak(before, after string) []string {
	left := before[strings.LastIndexByte(before, ' ')+1:]
	right, _, _ := strings.Cut(after, " ")
	if left == "" || right == "" {
		return nil
	}
	words := []string{left + right}
	if !unicode.IsDigit(rune(left[len(left)-1])) || !unicode.IsDigit(rune(right[0])) {
		words = append(words, left, right)
	}
	return slices.DeleteFunc(words, func(word string) bool { return !strings.ContainsFunc(word, unicode.IsDigit) })
}

// narrative is what the :86: and :NS: fields say about a movement.
type narrative struct {
	remittance
	counterparty string
	// If it has subfields: what starts each, the bank's code for the movement, and its words for it.
	mark          byte
	code, posting string
}

func parseNarrative(lines, private []string) narrative {
	var n narrative
	joined := strings.Join(lines, "")
	if start := subfieldsStart.FindStringSubmatch(joined); start != nil {
		n = parseSubfields(joined, start[2][0])
		n.code = start[1]
	} else {
		n.remittance = unwrap(lines, fullLine, fullLine-len(":86:"))
		if name := dutchName.FindStringSubmatch(joined); name != nil {
			n.counterparty = strings.TrimSpace(name[1])
		}
	}
	if len(private) > 0 {
		more := parsePrivate(private)
		n.text, n.otherWords = joinWords(n.text, more.text), append(n.otherWords, more.otherWords...)
		n.counterparty, n.posting = cmp.Or(n.counterparty, more.counterparty), cmp.Or(n.posting, more.posting)
	}
	return n
}

// parseSubfields reads the subfields ?00 to ?63, across which one reference may run.
func parseSubfields(joined string, mark byte) narrative {
	var purpose, name []string
	n := narrative{mark: mark}
	values := subfieldMarks[mark].Split(joined, -1)[1:]
	for i, marker := range subfieldMarks[mark].FindAllString(joined, -1) {
		switch number := marker[1:]; {
		case number[0] == '2' || number[0] == '6':
			purpose = append(purpose, values[i])
		case number == "32" || number == "33":
			name = append(name, values[i])
		case number == "00":
			n.posting = values[i]
		}
	}
	n.remittance = unwrap(purpose, fullSubfield)
	n.text = joinWords(n.posting, germanKeyword.ReplaceAllString(n.text, " $0"))
	n.otherWords = newWords(n.text, strings.Fields(germanKeyword.ReplaceAllString(joinWords(n.otherWords...), " $0")))
	n.counterparty = strings.TrimSpace(strings.Join(name, ""))
	return n
}

// parsePrivate reads :NS:, each of whose lines starts with a number that says what it holds.
func parsePrivate(lines []string) narrative {
	var purpose, name, postings []string
	for _, line := range lines {
		line = strings.TrimRightFunc(line, isPadding)
		switch {
		case len(line) < 2 || strings.Trim(line[:2], "0123456789") != "":
			purpose = append(purpose, line)
		case line[:2] == "15" || line[:2] == "16":
			name = append(name, line[2:])
		case line[:2] == "17":
			postings = append(postings, line[2:])
		default:
			purpose = append(purpose, line[2:])
		}
	}
	n := narrative{remittance: unwrap(purpose, fullSubfield), counterparty: joinWords(name...), posting: joinWords(postings...)}
	n.text = joinWords(n.posting, n.text)
	return n
}

// readStatedAmounts takes the amount that was sent and the bank's charges from a movement's texts.
func readStatedAmounts(m *reconcile.Movement) {
	text := m.Reference + " " + m.Text
	if !strings.Contains(text, "/OCMT/") && !strings.Contains(text, "/CHGS/") && !strings.Contains(text, "OAMT+") {
		return
	}
	parse := func(currency, written string) int64 {
		amount, _ := parseAmount(strings.Replace(written, ",", ".", 1), currency, false) // it only explains a difference
		return amount
	}
	var charges int64
	for _, match := range statedCharges.FindAllStringSubmatch(text, maxLabels) {
		if currencyCode(match[1]) == m.Currency {
			charges += parse(m.Currency, match[2])
		}
	}
	match := originalAmount.FindStringSubmatch(text)
	if match == nil {
		m.Charges = charges
		return
	}
	currency := cmp.Or(currencyCode(match[1]), m.Currency)
	switch sent := parse(currency, match[2]+match[4]); {
	case sent == 0:
	case currency != m.Currency:
		m.Instructed, m.InstructedCurrency, m.Charges = sent, currency, charges
	case m.Amount < 0 && m.Reversal != 0 && sent < -m.Amount:
		m.Charges = -m.Amount - sent
	case sent != max(m.Amount, -m.Amount):
		m.Charges = charges
	}
}

// joinWords joins texts and leaves one space between words.
func joinWords(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}
