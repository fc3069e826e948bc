package bank

import (
	"bytes"
	"context"
	"regexp"
	"strings"

	"golang.org/x/text/width"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// direction is the side of the account that a row is on.
type direction int

const (
	unknown direction = iota
	moneyIn
	moneyOut
)

// directions are the words of a flag column, as table.Key gives them. To a bank 借 is money out.
var directions = func() map[string]direction {
	words := map[string]direction{}
	for side, list := range map[direction]string{
		moneyIn:  "贷 贷方 贷记 贷cr 贷c 贷方收入 c cr credit 收 收入 收款 入 入账 转入 存入 进 进账 来账",
		moneyOut: "借 借方 借记 借dr 借d 借方支出 d dr debit 支 支出 付 付款 出 出账 转出 支取 往账",
	} {
		for word := range strings.FieldsSeq(list) {
			words[word] = side
		}
	}
	return words
}()

func (r *tableReader) direction(rows *table.Rows) direction {
	flag := r.column[roleDirection]
	if !flag.Found() {
		flag = r.column[roleType]
	}
	switch word := string(rows.Cell(flag)); word {
	case "+":
		return moneyIn
	case "-":
		return moneyOut
	default:
		return directions[table.Key(strings.ReplaceAll(word, "帐", "账"))]
	}
}

// settleSigns reads the table once to learn what a minus means on money out. Where most such rows have one
// it is the bank's habit, and otherwise it marks a correction (冲正), which brings money back.
func (r *tableReader) settleSigns(ctx context.Context) error {
	var plainOut, minusOut, signed, undirected int
	err := r.table.Scan(ctx, func(rows *table.Rows) error {
		for rows.Next() {
			column, side := r.column[roleOut], moneyOut
			if !r.layout.paired() {
				column, side = r.column[roleAmount], r.direction(rows)
			}
			cell := rows.Cell(column)
			r.time(rows)
			dated := rows.OK()
			if rows.Excuse(); !dated || !bytes.ContainsAny(cell, "123456789") {
				continue
			}
			minus := bytes.ContainsAny(cell, "-−－–(")
			switch {
			case side == moneyOut && minus && r.reversal(rows) != 0: // it shows no habit
			case side == moneyOut && minus:
				minusOut++
			case side == moneyOut:
				plainOut++
			case side == unknown && (minus || cell[0] == '+'):
				signed++
			case side == unknown:
				undirected++
			}
		}
		return nil
	})
	r.signedOut = minusOut > plainOut || signed > 0 && !r.layout.has(roleDirection)
	r.allIn = undirected > 0 && !r.signedOut && !r.layout.has(roleDirection)
	if err == nil && r.allIn && (plainOut > 0 || !r.layout.has(roleBalance)) {
		return r.undirected()
	}
	return err
}

func (r *tableReader) undirected() *table.Error {
	return &table.Error{File: r.table.Name, Line: r.table.Header.Number, Column: r.column[roleAmount].Name,
		Problem: "has no signs, and no column tells money in from money out on every row",
		Advice:  "export the 借贷标志 as well, or write money out with a minus"}
}

// amounts gives what a row has on each side. A correction is negative.
func (r *tableReader) amounts(rows *table.Rows, unit table.Unit) (in, out int64) {
	if r.layout.paired() {
		in, out = rows.OptionalNumber(r.column[roleIn], unit), rows.OptionalNumber(r.column[roleOut], unit)
		switch {
		case in != 0 && out != 0:
			rows.Fail(r.column[roleOut], "stands beside an amount in "+r.column[roleIn].Name, "a row is money in or money out: check that its cells have not shifted")
		case r.cell(rows, roleIn) == "" && r.cell(rows, roleOut) == "" && !isCarriedBalance(rows):
			rows.FailRow("the row has no amount in "+r.column[roleIn].Name+" or "+r.column[roleOut].Name, "fill it in, or export the file again")
		}
		return in, r.outward(out)
	}
	if r.cell(rows, roleAmount) == "" && isCarriedBalance(rows) {
		return 0, 0
	}
	amount, side := rows.Number(r.column[roleAmount], unit), r.direction(rows)
	switch {
	case side == moneyOut:
		return 0, r.outward(amount)
	case side == unknown && r.layout.has(roleDirection) && amount != 0:
		rows.Fail(r.column[roleDirection], "does not say whether the money came in or went out", "write 贷 or 收入 for money in, and 借 or 支出 for money out")
	case side == unknown && amount < 0:
		return 0, -amount
	}
	return amount, 0
}

func (r *tableReader) outward(written int64) int64 {
	if r.signedOut {
		return -written
	}
	return written
}

var carriedBalance = regexp.MustCompile(`期初|期末|[上本昨][期日月页]余额|承前|承上|结转`)

// isCarriedBalance knows the rows that only restate the balance.
func isCarriedBalance(rows *table.Rows) bool { return carriedBalance.MatchString(rows.Keep().Text()) }

var currencyNames = map[string]string{
	"人民币": "CNY", "离岸人民币": "CNY", "156": "CNY", "美元": "USD", "美金": "USD", "港币": "HKD", "港元": "HKD", "欧元": "EUR",
	"日元": "JPY", "英镑": "GBP", "澳元": "AUD", "澳大利亚元": "AUD", "加元": "CAD", "加拿大元": "CAD", "新加坡元": "SGD", "新元": "SGD",
	"瑞士法郎": "CHF", "澳门元": "MOP", "澳门币": "MOP", "新台币": "TWD", "韩元": "KRW", "新西兰元": "NZD", "泰铢": "THB", "卢布": "RUB",
}

var currencyWords = regexp.MustCompile(`[A-Za-z]+|\p{Han}+|^\d+$`)

// currencyNamed gives the code of a currency written as 人民币元, CNY or 人民币(CNY), or nothing.
func currencyNamed(written string) string {
	for _, word := range currencyWords.FindAllString(width.Fold.String(written), 2) {
		for _, name := range [...]string{word, strings.TrimSuffix(word, "元")} {
			if code, known := currencyNames[name]; known {
				return code
			}
		}
		code := currencyCode(strings.ToUpper(word))
		if _, known := money.Digits(code); known {
			return code
		}
	}
	return ""
}
