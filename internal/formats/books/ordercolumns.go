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

	// goodsName is a column that says what a row of an order is for.
	goodsName = regexp.MustCompile(`^(` +
		`(选购|购买|订单)?(商品|宝贝|货品|产品|產品|物料|菜品|课程|项目|套餐|服务|规格|規格|sku)(规格|sku)?(名称?|名稱|标题|编码|編碼|编号|代码|货号|条码|id|属性|型号|信息|描述|明细|详情)?|` +
		`品名|标题|货号|款号|型号|颜色|尺码|尺寸|条码|条形码|商家编码|(子订单|子单|明细|订单行|订单项)(号|编号|单号|id)|` +
		`(order)?(lineitem|item|product|goods|variant|variation|sku|article)s?(name|title|id|code|no|number|sku|variation|variant|options?|description|meta)?|` +
		`(orderline|suborder)(id|no|number)|barcode|size|colou?r)$`)
	// changingName is a column in which a later export of the same row may differ.
	changingName = regexp.MustCompile(`状态|时间|日期|物流|快递|运单|发货|收货|收件|配送|签收|地址|电话|手机|备注|留言|更新|修改|导出|操作|售后|退|评价|发票|标|序号|行号|版本|金额|价|费|` +
		`status|state|time|date|at$|on$|ship|track|carrier|courier|deliver|fulfil|address|phone|note|remark|comment|memo|tag|updat|modif|export|refund|invoice|version|amount|total|price|fee|^(id|no|row|index|seq|)$`)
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
		if c.Found() && !named && (isFlag(p.sampleWords(c.Index)) || field != refunded && p.section.names(prepaid)) {
			p.ignore(field)
		}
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

// chooseTelling finds the columns that tell an order's rows apart. It goes by names alone, so that every part of an export has the same.
func (p *part) chooseTelling() {
	for i, key := range p.table.Header.Keys {
		field := p.fieldAt(i)
		if field == sku || field == quantity || field == lineID || field == "" && p.kind == Orders && goodsName.MatchString(key) {
			p.telling = append(p.telling, p.table.ColumnAt(i))
		}
	}
}

// checkTelling refuses rows of one order that differ only in a column whose meaning is not known:
// they could be two goods, or one row exported twice.
func (p *part) checkTelling() error {
	if !p.kind.holdsOrders() || len(p.telling) > 0 || p.section.names(lineID) {
		return nil
	}
	seen := map[[3]string]table.Line{}
	for _, line := range p.table.Sample() {
		key := [3]string{p.cell(line, orderID), p.cell(line, channel), p.cell(line, account)}
		earlier, repeated := seen[key]
		seen[key] = line
		if !repeated || key[0] == "" || p.roleOf(line) != "" {
			continue
		}
		for i, name := range p.table.Header.Keys[:min(len(line.Cells), len(earlier.Cells), len(p.table.Header.Keys))] {
			ours, theirs := line.Cells[i], earlier.Cells[i]
			if ours == theirs || ours == "" || theirs == "" || p.fieldAt(i) != "" || changingName.MatchString(name) {
				continue
			}
			header := p.table.Header.Cells[i]
			return &table.Error{File: p.table.Name, Line: line.Number, Column: header, Value: ours,
				Problem: fmt.Sprintf("differs from line %d of the same order, so these could be two of its rows or one row exported twice", earlier.Number),
				Advice:  fmt.Sprintf(`under [%s.columns] in a --mapping file, write line_id = %q if this column tells an order's rows apart, or else line_id = ""`, p.kind, header)}
		}
	}
	return nil
}

// layout tells the engine whose each figure is, as far as the mapping or the header says.
func (p *part) layout() reconcile.OrderLayout {
	return reconcile.OrderLayout{
		Amount: p.holder(amount), Prepaid: cmp.Or(p.holder(prepaid), p.holder(prepaidByCard), p.holder(prepaidByPoints)),
		Refunded: p.holder(refunded), Columns: p.columnsRead(),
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
