package reconcile

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"
)

// words gives what could be an id in the line's references and text.
func (l *bankLine) words() []string {
	return idWords(l.OrderID + " " + l.Reference + " " + l.Text)
}

// idWords gives each word of a text, each run of an id's characters in it, each stretch of such a run between its - and _,
// and what each creditor reference holds.
func idWords(text string) []string {
	const mostJoints = 8 // a longer run is no id, and its stretches would be many
	words := strings.Fields(text)
	text = width.Fold.String(text)
	for _, run := range runsOf(text, "-_/.#") { // as in INV/2026/001
		words = append(words, strings.Trim(run, "/."))
	}
	runs := runsOf(text, "-_")
	for n, run := range runs {
		if isDigits(run) { // Shopify's ids start with a sign that payers leave out
			words = append(words, "#"+run)
		}
		joints := []int{-1}
		for i, c := range run {
			if (c == '-' || c == '_') && len(joints) <= mostJoints {
				joints = append(joints, i)
			}
		}
		joints = append(joints, len(run))
		for i, start := range joints {
			for _, end := range joints[i+1:] {
				words = append(words, run[start+1:end])
			}
		}
		if inner := creditorReference(runs[n:]); inner != "" {
			words = append(words, inner, strings.TrimLeft(inner, "0"))
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}

// runsOf gives each run of ASCII letters, digits and these signs.
func runsOf(text, signs string) []string {
	return strings.FieldsFunc(text, func(c rune) bool {
		return c > unicode.MaxASCII || !unicode.IsLetter(c) && !unicode.IsDigit(c) && !strings.ContainsRune(signs, c)
	})
}

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// creditorReference gives what an ISO 11649 reference at the start of the runs holds. On paper it is written in groups of four.
func creditorReference(runs []string) string {
	const head, longest = len("RF00"), 25
	if len(runs[0]) < head || !strings.EqualFold(runs[0][:2], "RF") {
		return ""
	}
	reference := ""
	for _, group := range runs {
		if reference += group; len(reference) > longest {
			break
		}
		if len(reference) > head && mod97(reference[head:]+reference[:head]) == 1 {
			return reference[head:]
		}
		if len(group) != head {
			break
		}
	}
	return ""
}

func mod97(text string) (remainder int) {
	for _, c := range strings.ToUpper(text) {
		if unicode.IsDigit(c) {
			remainder = (remainder*10 + int(c-'0')) % 97
		} else {
			remainder = (remainder*100 + int(c-'A') + 10) % 97
		}
	}
	return remainder
}

// couldBeChance reports whether an id is so short, or so like a date or a count, that a text may hold it by chance.
func couldBeChance(id string) bool {
	const shortest, fewestDigits = 6, 10
	id = strings.TrimPrefix(id, "#")
	return len(id) < shortest || len(id) < fewestDigits && isDigits(id)
}

// ordersNamed gives the orders whose ids are in the line's text. Of an id and a part of it, such as A-1 and A, the longer counts.
func (d *directory) ordersNamed(line *bankLine) (named []listing) {
	parts := map[string]bool{}
	for _, word := range line.words() {
		order, found := d.named(word)
		if !found || slices.Contains(named, order) {
			continue
		}
		named = append(named, order)
		for _, part := range idWords(order.orderID) {
			parts[part] = parts[part] || len(part) < len(order.orderID)
		}
	}
	named = slices.DeleteFunc(named, func(order listing) bool { return parts[order.orderID] })
	slices.SortFunc(named, func(a, b listing) int { return strings.Compare(a.orderID, b.orderID) })
	return named
}

// ordersPaid gives the orders that a bank's entry is for. It is not sure of several that do not add up to it.
func (r *run) ordersPaid(line *bankLine) (orders []listing, sure bool) {
	d := &r.pairing.directory
	addUp := func(orders []listing) bool {
		if len(orders) == 0 {
			return false
		}
		amount, currency := line.sentIn(orders[0].currency)
		var due int64
		for _, order := range orders {
			if due += order.due; order.currency != currency {
				return false
			}
		}
		return r.options.Tolerance.allows(abs(amount)-due, currency) || len(orders) == 1 && abs(amount) == orders[0].amount
	}
	byID := slices.DeleteFunc(d.find(clueBankID, line.ID), func(order listing) bool { return !order.byBank && couldBeChance(line.ID) })
	named := d.ordersNamed(line)
	plain := slices.DeleteFunc(slices.Clone(named), func(order listing) bool { return couldBeChance(order.orderID) })
	switch {
	case addUp(named):
		return named, true
	case addUp(byID):
		return byID, true
	case len(plain) == 1 || addUp(plain):
		return plain, true
	case len(byID) == 1 && !couldBeChance(line.ID):
		return byID, true
	case len(plain) > 1:
		return plain, false
	}
	agreeing := slices.DeleteFunc(named, func(order listing) bool { return !addUp([]listing{order}) })
	if len(agreeing) != 1 {
		return nil, false
	}
	return agreeing, true
}
