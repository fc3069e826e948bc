package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/base/money"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// readDecisions adds the decisions of every table, and of every workbook that was given back, to the engine's.
func (r *run) readDecisions(ctx context.Context) error {
	files, err := new(lister).list(ctx, r.Decisions...)
	errs := []error{err}
	var all []reconcile.Decision
	for _, f := range files {
		decisions, input, err := readDecisionFile(ctx, f.path, r.reader.options(table.Options{}))
		errs, all, r.consulted = append(errs, err), append(all, decisions...), append(r.consulted, input)
	}
	// What a workbook lists as decided gives way to a new decision.
	renewed := map[string]bool{}
	for _, d := range all {
		renewed[d.Key] = renewed[d.Key] || !d.IfKnown
	}
	r.Engine.Decisions = slices.Concat(r.Engine.Decisions, slices.DeleteFunc(all, func(d reconcile.Decision) bool { return d.IfKnown && renewed[d.Key] }))
	return errors.Join(errs...)
}

func readDecisionFile(ctx context.Context, path string, options table.Options) (_ []reconcile.Decision, _ reconcile.Input, err error) {
	options.Encoding, options.Decimal = "", "" // they are meant for the books
	file, err := table.Open(path, options)
	if err != nil {
		return nil, reconcile.Input{}, err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	input := reconcile.Input{Role: reconcile.RoleDecisions, Name: file.Name, Bytes: file.Size}
	var decisions []reconcile.Decision
	var errs []error
	found := false
	for _, entry := range file.Entries {
		sheet, err := findDecisions(entry)
		if sheet != nil {
			found, err = true, sheet.Scan(ctx, sheet.read)
			decisions, input.Notes = append(decisions, sheet.decisions...), append(input.Notes, sheet.notes...)
		}
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, input, err
	}
	if !found {
		return nil, input, file.Entries[0].NoHeader("holds no decisions", decisionsAdvice)
	}
	input.Rows = int64(len(decisions))
	input.SHA256, err = file.SHA256()
	return decisions, input, err
}

const decisionsAdvice = "give back the report's workbook, or a table with the columns key, decision, reason, by and, to pair, with"

// decisionSheet is a table of decisions.
type decisionSheet struct {
	*table.Table
	key, decision, reason, by, with *table.Column
	kind, amount, currency          *table.Column // the finding as the person saw it
	isRecord                        bool          // it lists what was decided earlier

	decisions []reconcile.Decision
	notes     []string
}

// findDecisions gives nil for an entry that is something else, such as another sheet of the workbook.
func findDecisions(entry *table.Entry) (*decisionSheet, error) {
	if !entry.IsText() {
		return nil, nil
	}
	t, err := entry.Table(func(h table.Header) int {
		if h.Index(text.Decision.Forms()...) < 0 {
			return 0
		}
		return h.Count(slices.Concat(text.Key.Forms(), text.Reason.Forms(), text.By.Forms())...)
	})
	if t == nil || err != nil {
		return nil, err
	}
	column := func(heading text.Phrase, others ...string) *table.Column {
		return t.Column(append(heading.Forms(), others...)...)
	}
	s := &decisionSheet{
		Table: t, key: column(text.Key), decision: column(text.Decision), reason: column(text.Reason), by: column(text.By), with: column(text.With),
		kind: column(text.KindCode), amount: column(text.AtStake, "amount"), currency: column(text.Currency), isRecord: column(text.DecidedOn).Found(),
	}
	if err := t.Require(decisionsAdvice, s.key, s.reason, s.by); err != nil {
		return nil, err
	}
	t.RepeatMerged(s.key)
	return s, nil
}

func (s *decisionSheet) read(rows *table.Rows) error {
	for rows.Next() {
		cell := func(c *table.Column) string { return string(rows.Cell(c)) }
		d := reconcile.Decision{
			Key: cell(s.key), Reason: cell(s.reason), By: cell(s.by), IfKnown: s.isRecord,
			Source: reconcile.Source{File: s.Name, Row: int64(rows.Line)},
		}
		if cell(s.decision) == "" {
			if d.Reason != "" {
				s.notes = append(s.notes, fmt.Sprintf("%s has a reason but no decision, and was passed over", d.Source))
			}
			continue
		}
		rows.CheckShape()
		switch d.Action = actionNamed(cell(s.decision)); d.Action {
		case "":
			rows.Fail(s.decision, "is not a decision", "write accept (确认无误), write_off (核销) or pair (手工匹配)")
		case reconcile.Pair:
			if d.With = strings.Fields(cell(s.with)); len(d.With) == 0 {
				rows.Fail(s.decision, "does not say what to pair the finding with", "put a finding's key, or an unclaimed credit's id, in the column with (匹配对象)")
			}
		}
		need := func(c *table.Column, advice string) {
			if cell(c) == "" {
				rows.Fail(c, "is empty", advice)
			}
		}
		need(s.key, "copy the finding's key from the report")
		need(s.reason, "say why")
		need(s.by, "say who decided")
		d.Saw = s.saw(rows, d.Key)
		s.decisions = append(s.decisions, d)
	}
	return nil
}

func actionNamed(word string) reconcile.Action {
	for action, words := range text.Decisions {
		if slices.ContainsFunc(words.Forms(), func(form string) bool { return table.Key(form) == table.Key(word) }) {
			return reconcile.Action(action)
		}
	}
	return ""
}

// saw gives the finding that the row shows. A row whose key is a day and a kind shows only one of its findings, and so gives none.
func (s *decisionSheet) saw(rows *table.Rows, key string) *reconcile.Seen {
	day, _, _ := strings.Cut(key, "/")
	kind := reconcile.Kind(rows.Cell(s.kind))
	if _, err := reconcile.ParseDay(day); err == nil || kind == "" || !s.amount.Found() || !s.currency.Found() {
		return nil
	}
	if !slices.Contains(reconcile.Kinds(), kind) {
		rows.Fail(s.kind, "is not a kind of finding", "leave it as the report has it")
	}
	places, known := money.Digits(string(rows.Cell(s.currency)))
	if !known {
		places = 2
	}
	return &reconcile.Seen{Kind: kind, Amount: rows.OptionalNumber(s.amount, table.Unit{Places: places})}
}
