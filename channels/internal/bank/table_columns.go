package bank

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// role is what a column of a bank's table is read as.
type role int

const (
	roleDate role = iota
	roleClock
	roleIn
	roleOut
	roleAmount
	roleDirection
	roleType
	roleBalance
	roleCurrency
	roleAccount
	roleID
	roleCounterparty
	rolePayer
	rolePayee
	roleReversal
	roleCount
)

var roleNames = [roleCount]string{
	"date", "time", "money_in", "money_out", "amount", "direction", "type", "balance", "currency", "account", "id",
	"counterparty", "payer", "payee", "reversal",
}

// headerPatterns gives each role's names, the most trusted first. What was booked (记账) outranks what
// was traded (交易), which may be in another currency.
var headerPatterns = [roleCount][]*regexp.Regexp{
	roleDate:  names(`交易日期?`, `(记账|入账|账务|会计)日期?`, `发生日期|日期`),
	roleClock: names(`交易(日期)?时间`, `(记账|入账|账务)时间`, `发生时间|时间|日期时间`),
	roleIn:    sideNames(`收入|转入|存入|汇入|入账|进账|来账|收款|收`, `贷方?`),
	roleOut:   sideNames(`支出|转出|支取|取出|汇出|出账|往账|付款|付|支`, `借方?`),
	roleAmount: names(`(记账|入账)金额`, `交易(金额|额|发生额)|发生金?额|(收/?支|收入/支出|存入/支[出取]|借/?贷)金额`,
		`金额`, `收入/支出|支出/收入|存入/支[出取]`),
	roleDirection: names(`(借/?贷|收/?支|收/?付|出/?入账)(标[志识记]|方向|类[型别]|状态)?|借方/贷方`,
		`(交易|资金|记账)?方向`, `收入/支出|支出/收入`),
	roleType:     names(`交易类[型别]`),
	roleBalance:  names(`(账户|账面|联机|交易后|本次|当前|即时|实时|本方)?余额|(账户)?结余`, `可用余额`),
	roleCurrency: names(`(记账|入账|账户)(币种|货币)`, `币[种别]|货币(名称|种类)?`, `交易(币种|货币)`),
	roleAccount:  names(`(本方|我方|企业|本|查询|交易|银行|客户)?(账号|卡号)|(本方|我方)账户`),
	roleID:       names(`(账户明细编号-)?(交易|银行)流水号?`, `(核心|核心唯一|主机|柜员)?流水号|交易(编号|序号)`),
	roleCounterparty: names(`(交易)?对[方手]方?(账[户号]|单位|客户)?(户名|名称?|姓名)|对方单位|收/?付款?方(名称|户名)`,
		`对[方手](信息|账号[与/]?户名|户名[与/]?账号)|交易对[方手]`),
	rolePayer:    names(`付款[人方](名称|户名)?|付方(名称|户名)`),
	rolePayee:    names(`收款[人方](名称|户名)?|收方(名称|户名)`),
	roleReversal: names(`(冲[正账销]|抹账|冲补账)(标[志识记]|状态)`),
}

var (
	// Every column of these two kinds is searched for order ids.
	referenceHeader = regexp.MustCompile(`参考号|业务编号|订单|企业流水|客户申请号`)
	textHeader      = regexp.MustCompile(`摘要|用途|附言|备注|留言|说明|描述|注释|详情|事由|交易场所|交易地点|个性化信息`)
	kindHeader      = regexp.MustCompile(`^(交易|业务)(类[型别]|名称|种类)$`)

	// decoration is what a header carries besides its name: a translation, a unit, a sign or padding.
	decoration   = regexp.MustCompile(`\[.*|[(/](单位:)?(人民币)?[+-]?(元|人民币|CNY|RMB|¥)\)?|\([+-]\)|\([A-Za-z .'/]*\)|/?[A-Za-z][A-Za-z .'/]*$|^[A-Za-z][A-Za-z .'/]*|\((美元|港[币元]|欧元|日元|英镑)\)|[\s\p{Z}*:]`)
	headerSpells = strings.NewReplacer("帐", "账", "【", "[", "收(付)", "收付", "借(贷)", "借贷", "收(支)", "收支")
)

func names(patterns ...string) []*regexp.Regexp {
	compiled := make([]*regexp.Regexp, len(patterns))
	for i, pattern := range patterns {
		compiled[i] = regexp.MustCompile(`^(` + pattern + `)$`)
	}
	return compiled
}

// sideNames gives the names of one of a pair of amount columns, such as 收入金额 and 贷方发生额(收入).
// A plain word in brackets overrules 借 and 贷, which a company's own ledger uses the other way round.
func sideNames(plain, ledger string) []*regexp.Regexp {
	const amount = `(发生)?(金?额)?`
	either := `(` + plain + `|` + ledger + `)`
	return names(
		`(记账|入账)金额\(`+either+`\)`,
		either+amount+`|([借贷]方?|`+plain+`)`+amount+`[(/](`+plain+`)\)?|(`+plain+`)`+amount+`[(/]`+ledger+`\)?`,
		`(交易)?`+amount+`\(`+either+`\)`)
}

// headerName reduces a header cell to its bare Chinese name.
func headerName(cell string) string {
	return decoration.ReplaceAllString(headerSpells.Replace(width.Fold.String(strings.TrimSpace(cell))), "")
}

// layout says where a table keeps what.
type layout struct {
	header     []string
	columns    [roleCount]int // -1 where there is none
	references []int
	texts      []int
	kinds      []int             // what the bank calls the row
	rivals     [roleCount]string // a second column with as good a name for the role
}

// findLayout reads a row as a header.
func findLayout(header []string) *layout {
	l := &layout{header: header}
	bare := make([]string, len(header))
	for i, cell := range header {
		bare[i] = headerName(cell)
		switch {
		case referenceHeader.MatchString(bare[i]):
			l.references = append(l.references, i)
		case textHeader.MatchString(bare[i]):
			l.texts = append(l.texts, i)
		case kindHeader.MatchString(bare[i]):
			l.kinds = append(l.kinds, i)
		}
	}
	for r := range roleCount {
		l.assign(r, bare)
	}
	switch {
	case l.paired():
		l.columns[roleAmount], l.columns[roleDirection], l.columns[roleType] = -1, -1, -1
	case l.has(roleAmount):
		l.columns[roleIn], l.columns[roleOut] = -1, -1
	}
	if l.columns[roleDirection] == l.columns[roleAmount] {
		l.columns[roleDirection] = -1
	}
	return l
}

// How well a row does as the header of a bank's table.
const (
	noHeader = iota
	partHeader
	wholeHeader
)

// score also claims a header that lacks a column, so that the error can name it.
func (l *layout) score() int {
	described := l.has(roleCounterparty) || slices.ContainsFunc(l.texts, func(i int) bool { return strings.Contains(l.header[i], "摘要") })
	switch {
	case l.dated() && (l.paired() || l.has(roleAmount) && (described || l.has(roleBalance) || l.has(roleDirection))):
		return wholeHeader
	case described && (l.has(roleIn) || l.has(roleOut) || l.has(roleBalance) && (l.dated() || l.has(roleAmount))):
		return partHeader
	}
	return noHeader
}

func scoreHeader(h table.Header) int {
	// Most rows that are offered are data, which this turns away cheaply.
	if !slices.ContainsFunc(h.Keys, func(key string) bool { return strings.ContainsAny(key, "日时额") }) {
		return noHeader
	}
	return findLayout(h.Cells).score()
}

// fault refuses a header that lacks a date or an amount, or in which the amount could be in either of two columns.
func (l *layout) fault(t *table.Table) error {
	fail := func(problem, advice string) error {
		return &table.Error{File: t.Name, Line: t.Header.Number, Problem: problem, Advice: advice}
	}
	switch {
	case !l.dated():
		return fail("the header has no column for the date", "name it 交易日期")
	case !l.paired() && !l.has(roleAmount):
		return fail("the header has neither a column for the amount nor one each for money in and money out",
			"name the one 交易金额, or the two 收入金额 and 支出金额")
	}
	for _, r := range [...]role{roleIn, roleOut, roleAmount} {
		if l.has(r) && l.rivals[r] != "" {
			return fail(fmt.Sprintf("columns %q and %q could both be the amount", l.header[l.columns[r]], l.rivals[r]), "delete or rename the one that is not")
		}
	}
	return nil
}

func (l *layout) assign(r role, bare []string) {
	l.columns[r] = -1
	for _, pattern := range headerPatterns[r] {
		first := slices.IndexFunc(bare, pattern.MatchString)
		if first < 0 {
			continue
		}
		l.columns[r] = first
		if second := slices.IndexFunc(bare[first+1:], pattern.MatchString); second >= 0 {
			l.rivals[r] = l.header[first+1+second]
		}
		return
	}
}

func (l *layout) has(r role) bool { return l.columns[r] >= 0 }

func (l *layout) dated() bool { return l.has(roleDate) || l.has(roleClock) }

func (l *layout) paired() bool { return l.has(roleIn) && l.has(roleOut) }

var bracketed = regexp.MustCompile(`\(([^()]+)\)`)

// currency gives the one that the amount's header names, as in 金额(USD), or nothing.
func (l *layout) currency() string {
	name := l.header[max(l.columns[roleIn], l.columns[roleAmount])]
	for _, match := range bracketed.FindAllStringSubmatch(width.Fold.String(name), -1) {
		if code := currencyNamed(match[1]); code != "" {
			return code
		}
	}
	return ""
}

// reading says which column is read as what.
func (l *layout) reading() []reconcile.ColumnRead {
	var columns []reconcile.ColumnRead
	add := func(field string, indexes ...int) {
		for _, i := range indexes {
			if i >= 0 {
				columns = append(columns, reconcile.ColumnRead{Field: field, Header: l.header[i]})
			}
		}
	}
	for r, i := range l.columns {
		add(roleNames[r], i)
	}
	add("reference", l.references...)
	add("text", l.texts...)
	return columns
}
