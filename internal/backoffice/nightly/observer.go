package nightly

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/fsm"
	"github.com/reconctl/reconctl/internal/backoffice/alerts"
	"github.com/reconctl/reconctl/internal/backoffice/verify"
	"github.com/reconctl/reconctl/internal/brake"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/kinds"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
	"github.com/reconctl/reconctl/reports"
)

const verifyCause = "verify"

// observer turns what the runs find into tickets and alerts.
type observer struct{ Config }

// Passed files the tickets of every pass. The day's one alert waits for its last bill, unless a brake was set.
func (o observer) Passed(ctx context.Context, tx pgx.Tx, pass runs.Pass) error {
	filed, err := o.Desk.File(ctx, tx, pass.Result)
	if err != nil {
		return err
	}
	o.Logger.Info("day reconciled", "date", pass.Day, "version", pass.Version, "checked", pass.Checked, "findings", pass.Findings,
		"tickets_opened", filed.Opened, "tickets_closed", filed.Closed)
	if !pass.News && len(filed.Brakes) == 0 {
		return nil
	}
	return o.Alert(ctx, tx, o.passAlert(pass, filed.Brakes))
}

func (o observer) passAlert(pass runs.Pass, brakes []brake.Change) alerts.Message {
	message := alerts.Message{ID: fmt.Sprintf("run/%s/%d/%d", pass.Day, pass.Version, pass.StartedAt.UnixMicro()), Severity: alerts.Info}
	var lines []string
	for _, change := range brakes {
		lines = append(lines, o.say("The brake is on for %s. %s", "%s 已熔断。%s", change.Account, change.Reason))
	}
	for _, bill := range pass.Awaited {
		lines = append(lines, o.missing(bill))
	}
	counts, urgent := map[reconcile.Kind]int{}, len(brakes) > 0
	for _, finding := range pass.Result.Findings {
		counts[finding.Kind]++
		urgent = urgent || finding.Kind.Severity() == reconcile.SeverityHigh
	}
	for _, kind := range reconcile.Kinds() {
		if counts[kind] > 0 {
			lines = append(lines, fmt.Sprintf("%d × %s (%s)", counts[kind], reports.Explain(kind, reports.Language(o.Language)).Name, kind))
		}
	}
	matched := pass.Result.Counts
	lines = append(lines,
		o.say("Payments matched: %d. Refunds matched: %d. Findings open in all: %d.", "已对平收款 %d 笔、退款 %d 笔；未结差异共 %d 项。",
			matched.MatchedPayments, matched.MatchedRefunds, pass.Open),
		"reconctl runs show "+pass.Day.String())
	message.Text = strings.Join(lines, "\n")

	message.Title = o.say("Reconciliation of %s", "%s 对账", pass.Day)
	if pass.Version > 1 {
		message.Title += o.say(", version %d", "（第 %d 版）", pass.Version)
	}
	switch pass.Findings {
	case 0:
		message.Title += o.say(": no new findings", "：无新差异")
	case 1:
		message.Title += o.say(": 1 new finding", "：1 项新差异")
	default:
		message.Title += o.say(": %d new findings", "：%d 项新差异", pass.Findings)
	}
	if urgent {
		message.Severity = alerts.High
	} else if pass.Findings > 0 {
		message.Severity = alerts.Warning
	}
	return message
}

// Overdue is a high alert, unless only a fund-flow bill is missing.
func (o observer) Overdue(ctx context.Context, tx pgx.Tx, status runs.Status) error {
	message := alerts.Message{
		ID: fmt.Sprintf("run/%s/overdue", status.Day), Severity: alerts.High,
		Title: o.say("Reconciliation of %s has missed its deadline", "%s 对账超时未完成", status.Day),
	}
	var lines []string
	if status.Problem != "" {
		lines = append(lines, status.Problem)
	}
	for _, bill := range status.Unfetched {
		lines = append(lines, o.missing(bill))
	}
	if len(status.Runs) > 0 {
		last := status.Runs[0]
		lines = append(lines, o.say("New findings so far: %d.", "目前新差异 %d 项。", last.Findings))
		if last.Complete() {
			message.Severity = alerts.Warning
		}
	}
	lines = append(lines, o.say("It is still being tried. A bill from the channel's portal can be given with: %s", "系统仍在重试。也可从商户平台下载账单后导入：%s",
		"reconctl statement import FILE"))
	message.Text = strings.Join(lines, "\n")
	return o.Alert(ctx, tx, message)
}

func (o observer) missing(bill runs.Awaited) string {
	text := o.say("%s is not checked: its trade bill has not come.", "%s 未核对：未取得交易账单。", bill.Account)
	if !bill.IsTrade() {
		text = o.say("The settlement of %s is not checked: its fund-flow bill has not come.", "%s 的结算未核对：未取得资金账单。", bill.Account)
	}
	return strings.TrimSpace(text + " " + bill.Problem)
}

// Verify keeps one ticket open for as long as a promise is broken, and alerts each night.
func (o observer) Verify(ctx context.Context) error {
	now := o.Now()
	report, err := verify.Run(ctx, o.Pool, now)
	if err != nil {
		return err
	}
	statements := &pgx.Batch{}
	if report.OK {
		tickets.Settle(statements, verifyCause, "Every promise holds again.", fsm.System, now)
		return o.Pool.SendBatch(ctx, statements).Close()
	}
	tickets.Raise(statements, tickets.Ticket{Cause: verifyCause, Kind: kinds.VerifyFailed, Evidence: report.Summary(), OpenedAt: now}, fsm.System)
	return pgx.BeginFunc(ctx, o.Pool, func(tx pgx.Tx) error {
		if err := tx.SendBatch(ctx, statements).Close(); err != nil {
			return err
		}
		return o.Alert(ctx, tx, alerts.Message{
			ID: fmt.Sprintf("verify/%s", reconcile.DayOf(now.In(o.Rules.Zone))), Severity: alerts.High,
			Title: o.say("The books fail their nightly check", "账务数据未通过夜间校验"), Text: report.Summary() + "\nreconctl verify",
		})
	})
}

func (o observer) say(english, chinese string, args ...any) string {
	if reports.Language(o.Language) == reports.Chinese {
		english = chinese
	}
	return fmt.Sprintf(english, args...)
}
