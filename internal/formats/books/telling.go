package books

import (
	"context"
	"fmt"
	"regexp"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// These match the Key of a header.
var (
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

// chooseTelling finds the columns that tell an order's rows apart. It goes by names alone, so that every part of an export has the same.
func (p *part) chooseTelling() {
	for i, key := range p.table.Header.Keys {
		switch field := p.fieldAt(i); {
		case field == sku, field == quantity, field == lineID, field == "" && p.kind == Orders && goodsName.MatchString(key):
			p.telling = append(p.telling, p.table.ColumnAt(i))
		case field == "" && !changingName.MatchString(key):
			p.unknown = append(p.unknown, i)
		}
	}
	if len(p.telling) > 0 || p.section.names(lineID) {
		p.unknown = nil
	}
}

// checkUnknown refuses rows of one order that differ in a column whose meaning is not known: they could be two goods,
// or one row exported twice. Past the first rows it compares only neighbours, and only if the reading met some of one order.
func (p *part) checkUnknown(ctx context.Context, found tally) error {
	if len(p.unknown) == 0 {
		return nil
	}
	seen := map[string]table.Line{}
	for _, line := range p.table.Sample() {
		id := p.cell(line, orderID)
		if err := p.compareUnknown(seen[id], line); err != nil {
			return err
		}
		seen[id] = line
	}
	if !found.neighbours {
		return nil
	}
	return p.table.Scan(ctx, func(rows *table.Rows) error {
		for above := (table.Line{}); rows.Next(); {
			line := rows.Keep()
			if err := p.compareUnknown(above, line); err != nil {
				return err
			}
			above = line
		}
		return nil
	})
}

func (p *part) compareUnknown(earlier, line table.Line) error {
	if id := p.cell(line, orderID); id == "" || id != p.cell(earlier, orderID) {
		return nil
	}
	for _, field := range []Field{channel, account} {
		if ours, theirs := p.cell(line, field), p.cell(earlier, field); ours != theirs && ours != "" && theirs != "" {
			return nil
		}
	}
	for _, i := range p.unknown {
		if i >= min(len(line.Cells), len(earlier.Cells)) {
			break
		}
		ours, theirs, name := line.Cells[i], earlier.Cells[i], p.table.Header.Cells[i]
		if ours != theirs && ours != "" && theirs != "" && p.roleOf(line) == "" {
			return &table.Error{File: p.table.Name, Line: line.Number, Column: name, Value: ours,
				Problem: fmt.Sprintf("differs from line %d of the same order, so these could be two of its rows or one row exported twice", earlier.Number),
				Advice:  fmt.Sprintf(`under [%s.columns] in a --mapping file, write line_id = %q if this column tells an order's rows apart, or else line_id = ""`, p.kind, name)}
		}
	}
	return nil
}
