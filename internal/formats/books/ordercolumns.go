package books

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// These match the Key of a header.
var (
	paymentStatusName = regexp.MustCompile(`^((payment|pay|financial)(status|state)|(订单)?(支付|付款)(状态|狀態))$`)
	ordersFigureName  = regexp.MustCompile(`^(主?订单|訂單|整单|order)`)
	rowsFigureName    = regexp.MustCompile(`^(商品|宝贝|货品|单品|子订单|子单|明细|line|item|product|goods)`)
	paidBackName      = regexp.MustCompile(`已退|实退|成功|累计|refunded`)
)

// sampleWords gives the cells of a column in the first rows, but for the empty ones.
func (p *part) sampleWords(index int) []string {
	var found []string
	for _, line := range p.table.Sample() {
		if index < len(line.Cells) && !p.section.isNone(line.Cells[index]) {
			found = append(found, line.Cells[index])
		}
	}
	return found
}

// chooseOrderColumns settles what the names alone do not.
func (p *part) chooseOrderColumns() {
	if !p.section.names(status) {
		p.chooseStatus()
	}
	for _, field := range figureFields[1:] {
		c := p.columns[field]
		named := p.section.names(field)
		if c.Found() && !named && (table.Key(c.Name) == string(field) && isFlag(p.sampleWords(c.Index)) || field != refunded && p.section.names(prepaid)) {
			p.ignore(field)
		}
	}
	if c := p.columns[refunded]; !c.Found() || paidBackName.MatchString(table.Key(c.Name)) && !p.section.names(refundStatus) {
		p.ignore(refundStatus)
	}
	p.chooseTelling()
}

// isFlag spots a column such as "refunded" that says whether, and not how much.
func isFlag(cells []string) bool {
	flag := false
	for _, cell := range cells {
		switch table.Key(cell) {
		case "true", "false", "t", "f", "yes", "no", "y", "n", "是", "否", "1":
			flag = true
		case "0":
		default:
			return false
		}
	}
	return flag
}

// chooseStatus lets the column about payment outrank the one about delivery, unless it holds channels.
func (p *part) chooseStatus() {
	header := p.table.Header
	payment := slices.IndexFunc(header.Keys, func(key string) bool { return paymentStatusName.MatchString(key) && !p.section.claims(key) })
	if payment < 0 {
		return
	}
	without := table.Header{Line: header.Line, Keys: slices.Clone(header.Keys)}
	without.Keys[payment] = ""
	others := p.section.candidates(specOf(p.kind, status), without)
	if len(others) == 0 {
		p.choose(status, []int{payment})
		return
	}
	cells := p.sampleWords(payment)
	needsChannel := !p.columns[channel].Found() && !p.columns[account].Found() && p.section.Channel == "" && !p.section.names(channel)
	namesChannel := func(word string) bool { return channelWords.lookup(channelOf(word, nil), nil) != "" }
	// A code such as 1 may have been mapped for the other column, where it means something else.
	isStatus := func(word string) bool { return !isNumber(word) && p.meaning(word) != "" }
	beyondUnpaid := func(word string) bool { return p.meaning(word) != reconcile.OrderInit.String() }
	switch {
	case slices.ContainsFunc(cells, namesChannel), needsChannel && p.dialect.channel == "" && !slices.ContainsFunc(cells, beyondUnpaid):
		p.choose(status, others)
		if !p.columns[channel].Found() && !p.section.names(channel) {
			p.choose(channel, []int{payment})
		}
	case len(cells) == 0 || slices.ContainsFunc(cells, isStatus):
		p.choose(status, []int{payment})
		if !p.section.names(otherStatus) {
			p.choose(otherStatus, others[:1])
		}
	default:
		p.choose(status, others)
		p.notes = append(p.notes, fmt.Sprintf("%s: the column %q holds no word that is known, so the status was read from %q", p.table.Name, header.Cells[payment], p.columns[status].Name))
	}
}

// layout tells the engine whose each figure is, as far as the mapping or the header says.
func (p *part) layout() reconcile.OrderLayout {
	return reconcile.OrderLayout{
		Amount: p.holder(amount), Prepaid: cmp.Or(p.holder(prepaid), p.holder(prepaidByCard), p.holder(prepaidByPoints)),
		Refunded: p.holder(refunded), Columns: p.columnsRead(), TopUps: p.kind == TopUps,
	}
}

func (p *part) holder(field Field) reconcile.Holder {
	c := p.columns[field]
	if field == prepaidByCard || field == prepaidByPoints {
		field = prepaid
	}
	switch {
	case !c.Found():
		return reconcile.HolderNone
	case p.section.PerLine != nil && slices.Contains(*p.section.PerLine, field):
		return reconcile.HolderRow
	case p.section.PerLine != nil:
		return reconcile.HolderOrder
	case ordersFigureName.MatchString(p.table.Header.Keys[c.Index]):
		return reconcile.HolderLikelyOrder
	case rowsFigureName.MatchString(p.table.Header.Keys[c.Index]):
		return reconcile.HolderLikelyRow
	}
	return reconcile.HolderUnknown
}
