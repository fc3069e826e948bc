package reports

import (
	"fmt"

	"github.com/reconctl/reconctl/reconcile"
)

// A journey is one account's money, from its orders to the bank.
type journey struct {
	reconcile.Settlement
	booked, billed int64 // payments by the books and by the trade bill, both gross
	hasBank        bool
}

// A stage is one line of every journey. Each total follows from the total before it and the steps between.
type stage struct {
	label  phrase
	role   role
	known  func(*journey) bool // whether the statement that gives the line was there
	amount func(*journey) int64
}

func needsTrades(*journey) bool    { return true }
func needsFunds(j *journey) bool   { return j.HasFunds }
func needsPayouts(j *journey) bool { return j.HasFunds || j.PaidOut != 0 }
func needsBank(j *journey) bool    { return j.hasBank }

var stages = []stage{
	{phrase{"Paid orders in the books", "账面已支付订单"}, roleTotal, needsTrades, func(j *journey) int64 { return j.booked }},
	{phrase{"Timing and findings (see the bridge)", "跨日及差异（见差异调节表）"}, roleBody, needsTrades, func(j *journey) int64 { return j.billed - j.booked }},
	{phrase{"Payments on the trade bill", "交易账单收款"}, roleTotal, needsTrades, func(j *journey) int64 { return j.billed }},
	{phrase{"Discounts and lines that move no money", "优惠及不涉及资金的账单行"}, roleBody, needsTrades, func(j *journey) int64 { return j.Payments - j.billed }},
	{phrase{"Refunds", "退款"}, roleBody, needsTrades, func(j *journey) int64 { return -j.Refunds }},
	{phrase{"Fees", "手续费"}, roleBody, needsTrades, func(j *journey) int64 { return -j.Fees }},
	{phrase{"Net due from the channel", "应收净额"}, roleTotal, needsTrades, func(j *journey) int64 { return j.Net }},
	{phrase{"Timing and findings in the fund flow", "资金流水跨日及差异"}, roleBody, needsFunds, func(j *journey) int64 { return j.Trades - j.Net }},
	{phrase{"Net trade in the fund flow", "资金账单交易净额"}, roleTotal, needsFunds, func(j *journey) int64 { return j.Trades }},
	{phrase{"Opening balance", "期初余额"}, roleBody, needsFunds, func(j *journey) int64 { return j.Opening }},
	{phrase{"Other movements", "其他收支"}, roleBody, needsFunds, func(j *journey) int64 { return j.Other }},
	{phrase{"Breaks in the balance", "余额不连续"}, roleBody, needsFunds, func(j *journey) int64 { return j.Breaks }},
	{phrase{"Closing balance, left at the channel", "期末余额（留存渠道）"}, roleBody, needsFunds, func(j *journey) int64 { return -j.Closing }},
	{phrase{"Paid out to the bank", "提现及结算"}, roleTotal, needsPayouts, func(j *journey) int64 { return j.PaidOut }},
	{phrase{"Still in transit", "期末在途"}, roleBody, needsBank, func(j *journey) int64 { return -j.InTransit }},
	{phrase{"Overdue", "逾期未到账"}, roleBody, needsBank, func(j *journey) int64 { return -j.Overdue }},
	{phrase{"Earlier payouts, and other amounts credited", "前期提现及到账差额"}, roleBody, needsBank, func(j *journey) int64 { return j.Arrived + j.InTransit + j.Overdue - j.PaidOut }},
	{phrase{"Arrived at the bank", "银行已到账"}, roleTotal, needsBank, func(j *journey) int64 { return j.Arrived }},
}

func (w *workbook) journeys() []journey {
	var journeys []journey
	for _, settlement := range w.result.Settlements {
		j := journey{Settlement: settlement, hasBank: settlement.Arrived != 0}
		for _, b := range w.result.Bridges {
			if b.Account == j.Account && b.Currency == j.Currency && b.Leg == reconcile.LegPayments {
				j.booked, j.billed = b.Books.Amount, b.Statement.Amount
			}
		}
		for _, check := range w.result.Checks {
			j.hasBank = j.hasBank || check.Leg == reconcile.LegBank && check.Checked && (check.Account == j.Account || check.Account == "")
		}
		journeys = append(journeys, j)
	}
	return journeys
}

func (w *workbook) addSettlement() {
	if len(w.result.Settlements) > 0 {
		w.addJourneys()
	}
	if len(w.result.Payouts) > 0 {
		w.addPayouts()
	}
	if len(w.result.Unassigned) > 0 {
		w.addUnassigned()
	}
}

func (w *workbook) addJourneys() {
	columns := []column[stage]{{phrase{"From orders to bank", "从订单到银行"}, func(s *stage) cell { return labelCell(w.say(s.label), s.role) }}}
	for _, j := range w.journeys() {
		heading := fmt.Sprintf(w.pick("%s (%s)", "%s（%s）"), w.account(j.Account), j.Currency)
		columns = append(columns, column[stage]{phrase{heading, heading}, func(s *stage) cell {
			if s.known(&j) {
				return amountCell(s.amount(&j), j.Currency).as(s.role)
			}
			if s.role == roleTotal {
				return cell{style: style{role: roleTotal, right: true}, text: w.pick("Not checked", "未核对")}
			}
			return cell{}
		}})
	}
	listing[stage]{name: phrase{"Orders to bank", "资金去向"}, rows: stages, pinned: 1, columns: columns}.addTo(w)
}

func (w *workbook) addPayouts() {
	type payout = reconcile.Payout
	credit := func(heading phrase, value func(*reconcile.BankLine) cell) column[payout] {
		return column[payout]{heading, func(p *payout) cell {
			if p.Credit == nil {
				return cell{}
			}
			return value(p.Credit)
		}}
	}
	tones := map[reconcile.PayoutState]tone{reconcile.PayoutArrived: toneGood, reconcile.PayoutDiffers: toneBad, reconcile.PayoutOverdue: toneBad}
	listing[payout]{name: phrase{"Payouts", "提现到账"}, rows: w.result.Payouts, printed: 8, columns: []column[payout]{
		{accountHeading, func(p *payout) cell { return textCell(w.account(p.Account)) }},
		{phrase{"Paid out on", "提现日期"}, func(p *payout) cell { return dayCell(p.Day) }},
		{stateHeading, func(p *payout) cell { return textCell(term(w.Language, payoutTerms, p.State)).toned(tones[p.State]) }},
		{phrase{"Paid out", "提现金额"}, func(p *payout) cell { return amountCell(p.Sent.Amount, p.Sent.Currency) }},
		credit(phrase{"Credited", "到账金额"}, func(b *reconcile.BankLine) cell { return amountCell(b.Amount, b.Currency) }),
		{currencyHeading, func(p *payout) cell { return textCell(p.Sent.Currency) }},
		credit(phrase{"Credited on", "到账日期"}, func(b *reconcile.BankLine) cell { return dayCell(b.Day) }),
		{phrase{"Payout id", "提现单号"}, func(p *payout) cell { return textCell(p.Sent.TransactionID) }},
		{phrase{"Payout: source", "提现来源"}, func(p *payout) cell { return w.sourceCell(p.Sent.Source) }},
		credit(phrase{"Credit: source", "到账来源"}, func(b *reconcile.BankLine) cell { return w.sourceCell(b.Source) }),
	}}.addTo(w)
}

func (w *workbook) addUnassigned() {
	type line = reconcile.BankLine
	listing[line]{name: phrase{"Unassigned bank lines", "未认领银行流水"}, rows: w.result.Unassigned, columns: []column[line]{
		{phrase{"Date", "日期"}, func(b *line) cell { return dayCell(b.Day) }},
		{accountHeading, func(b *line) cell { return textCell(w.account(b.Account)) }},
		{phrase{"In (+) or out (−)", "收（+）支（−）"}, func(b *line) cell { return amountCell(b.Amount, b.Currency) }},
		{currencyHeading, func(b *line) cell { return textCell(b.Currency) }},
		{phrase{"Counterparty", "对方户名"}, func(b *line) cell { return proseCell(b.Counterparty) }},
		{phrase{"Text", "摘要"}, func(b *line) cell { return proseCell(b.Text) }},
		{phrase{"Reference", "参考号"}, func(b *line) cell { return textCell(b.Reference) }},
		{phrase{"Bank's id", "银行流水号"}, func(b *line) cell { return textCell(b.ID) }},
		{phrase{"Source", "来源"}, func(b *line) cell { return w.sourceCell(b.Source) }},
	}}.addTo(w)
}
