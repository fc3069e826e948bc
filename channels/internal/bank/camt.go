package bank

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// The ISO 20022 messages, in any version. All three have the same entries.
var (
	// Camt053 is the end-of-day statement.
	Camt053 = camtFormat("camt053", false, recogniseBy(camtRoot("Stmt", "053").Match))
	// Camt052 is the account report, which some banks give in place of a statement.
	Camt052 = camtFormat("camt052", false, recogniseReport)
	// Camt054 is the debit and credit advice, which has no balances.
	Camt054 = camtFormat("camt054", true, recogniseBy(camtRoot("DbtCdtNtfctn", "054").Match))
)

func camtFormat(name string, partial bool, recognise func(*table.Entry) (statement.Role, error)) statement.Format {
	return statement.Format{Name: name, Channel: reconcile.ChannelBank, Covers: reconcile.CoversBank, Partial: partial, Recognise: recognise, Read: readPages((*ledger).readCamt)}
}

// camtRoot finds a message in whatever envelope and under whatever prefix, by its root or else by its namespace.
func camtRoot(root, number string) *regexp.Regexp {
	return regexp.MustCompile(`(?s)^\s*<.*?(<([\w.-]+:)?BkToCstmr` + root + `[\s/>]|xmlns(:[\w.-]+)?\s*=\s*["'][^"']*:xsd:camt\.` + number + `\.)`)
}

var (
	reportRoot = camtRoot("AcctRpt", "052")
	// A report of a whole day has a closing booked balance, or is a page of one that has.
	wholeDay = regexp.MustCompile(`>\s*CLBD\s*<|LastPgInd>\s*false`)
)

func recogniseReport(e *table.Entry) (statement.Role, error) {
	head, err := e.Head()
	switch {
	case err != nil || !reportRoot.Match(head):
		return statement.Foreign, err
	case !wholeDay.Match(head):
		return statement.Foreign, statement.NotNeeded(e, "is a camt.052 intraday report with no closing booked balance (CLBD), so its entries may be incomplete", askForStatement)
	}
	return statement.Detail, nil
}

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)

// maxBalances allows for one in every currency, or on every day of a year.
const maxBalances = 400

const askForStatement = "ask the bank for the end-of-day statement, camt.053 or MT940"

// camtReader streams one document, holding one entry at a time.
type camtReader struct {
	*ledger
	tokens   *guardedXML
	decoder  *xml.Decoder
	paging   camtPage // of the whole message
	unbooked statement.LeftOut
}

// camtStatement is the Stmt element being read.
type camtStatement struct {
	page
	currency string
	paging   camtPage
	balances map[word][]figure // by type
	dated    reconcile.Day     // of the last balance, for entries with no date

	// Reversals wait for the balances, which show whether their marks give their real direction.
	reversals     []reconcile.Movement
	reversalParts []reconcile.Movement
}

func (l *ledger) readCamt(ctx context.Context) error {
	if head, err := l.entry.Head(); err == nil {
		if declared := xmlEncoding.FindSubmatch(head); declared != nil {
			if named, err := htmlindex.Get(string(declared[1])); err == nil && named != unicode.UTF8 {
				l.entry.Legacy(named)
			}
		}
	}
	text, err := l.entry.Text()
	if err != nil {
		return err
	}
	defer text.Close() //nolint:errcheck // only read
	r := &camtReader{ledger: l, tokens: newGuardedXML(ctx, text)}
	r.decoder = xml.NewTokenDecoder(r.tokens)
	return r.document()
}

func (r *camtReader) document() error {
	found := false
	for {
		token, err := r.decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return r.malformed(err)
		}
		start, _ := token.(xml.StartElement)
		switch start.Name.Local {
		case "BkToCstmrDbtCdtNtfctn":
			r.out.Notef("%s is a debit and credit advice: it has no balances, and may list only some of the account's entries", r.entry.Name)
		case "MsgPgntn":
			err = r.decode(&r.paging, start)
		case "Stmt", "Rpt", "Ntfctn":
			found, err = true, r.statement()
		case "Ntry":
			err = r.fail(r.tokens.line(), "", "an entry (Ntry) stands outside any statement (Stmt)")
		}
		if err != nil {
			return err
		}
	}
	r.unbooked.Note(r.out, r.entry.Name, "entries that are not booked (PDNG, INFO or FUTR)")
	if !found {
		return r.entry.Fail("is a camt message that holds no statement (Stmt)", askForStatement)
	}
	return nil
}

func (r *camtReader) statement() error {
	s := &camtStatement{page: r.newPage(r.tokens.line()), paging: r.paging, balances: map[word][]figure{}}
	for {
		token, err := r.decoder.Token()
		if err != nil {
			return r.malformed(err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := r.child(s, token); err != nil {
				return err
			}
		case xml.EndElement:
			s.chooseBalances()
			if err := r.bookReversals(s); err != nil {
				return err
			}
			return r.finish(&s.page)
		}
	}
}

func (r *camtReader) child(s *camtStatement, start xml.StartElement) error {
	switch start.Name.Local {
	case "Id":
		return r.decode((*word)(&s.id), start)
	case "StmtPgntn", "RptPgntn", "NtfctnPgntn":
		return r.decode(&s.paging, start)
	case "FrToDt":
		return r.period(s, start)
	case "Acct":
		var account camtAccount
		err := r.decode(&account, start)
		s.account, s.currency = string(cmp.Or(account.IBAN, account.Other)), string(account.Currency)
		return err
	case "Bal":
		return r.balance(s, start)
	case "Ntry":
		return r.movement(s, start)
	}
	return r.decode(&struct{}{}, start)
}

func (r *camtReader) period(s *camtStatement, start xml.StartElement) error {
	line := r.tokens.line()
	var period camtPeriod
	if err := r.decode(&period, start); err != nil {
		return err
	}
	from, fromErr := r.time(line, string(period.From))
	to, toErr := r.time(line, string(period.To))
	// The dates count as the bank wrote them, unless it wrote the business zone's midnight in another zone.
	if local := from.In(r.zone); local.Equal(reconcile.DayOf(local).Start(r.zone)) {
		from, to = local, to.In(r.zone)
	}
	if to.After(from) {
		to = to.Add(-time.Nanosecond) // a period that ends at midnight leaves that day out
	}
	s.from, s.to = reconcile.DayOf(from), reconcile.DayOf(to)
	return cmp.Or(fromErr, toErr)
}

func (r *camtReader) balance(s *camtStatement, start xml.StartElement) error {
	line := r.tokens.line()
	var balance camtBalance
	if err := r.decode(&balance, start); err != nil {
		return err
	}
	switch balance.Type {
	case "OPBD", "PRCD", "ITBD", "CLBD":
	default:
		return nil // what is available is not what was booked
	}
	if len(s.balances[balance.Type]) == maxBalances {
		return r.fail(line, "", fmt.Sprintf("the statement has more than %d balances of one type", maxBalances))
	}
	booked, err := r.figure(s, line, balance.Amount, balance.Direction)
	if err == nil && balance.Date.text() != "" {
		var at time.Time
		if at, err = r.time(line, balance.Date.text()); balance.Date.Time != "" && balance.Type == "CLBD" {
			at = at.Add(-time.Nanosecond)
		}
		booked.day = reconcile.DayOf(at)
	}
	s.balances[balance.Type], s.dated = append(s.balances[balance.Type], booked), booked.day
	return err
}

// chooseBalances picks the balances between which the entries lie. Inner pages have interim ones.
func (s *camtStatement) chooseBalances() {
	s.continues, s.continued = s.paging.Number > 1, s.paging.Number > 0 && !s.paging.Last
	s.openings, s.closings = s.balances["OPBD"], s.balances["CLBD"]
	if s.openings == nil {
		s.openings = s.balances["PRCD"]
	}
	interim := s.balances["ITBD"]
	if len(interim) > 0 && (s.openings == nil || s.continues) {
		s.openings, interim = interim[:1], interim[1:]
	}
	if len(interim) > 0 && (s.closings == nil || s.continued) {
		s.closings = interim[len(interim)-1:]
	}
}

func (r *camtReader) figure(s *camtStatement, line int, amount camtAmount, direction word) (figure, error) {
	currency := currencyCode(cmp.Or(string(amount.Currency), s.currency))
	switch {
	case direction != "CRDT" && direction != "DBIT":
		return figure{}, r.fail(line, "CdtDbtInd="+string(direction), "is neither CRDT nor DBIT")
	case currency == "":
		return figure{}, r.fail(line, "Ccy="+string(amount.Currency), "is not a currency code")
	}
	minor, err := parseAmount(string(amount.Value), currency, direction == "DBIT")
	if err != nil {
		return figure{}, r.fail(line, "Amt="+string(amount.Value), err.Error())
	}
	return figure{amount: minor, currency: currency}, nil
}

// time reads an XML date or time, and keeps the offset that it was written with.
func (r *camtReader) time(line int, text string) (time.Time, error) {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02Z07:00"} {
		if at, err := time.ParseInLocation(layout, text, r.zone); err == nil && at.Year() > 1970 && at.Year() < 2200 {
			if !strings.Contains(text, "T") {
				at = reconcile.DayOf(at).Start(r.zone)
			}
			return at, nil
		}
	}
	return time.Time{}, r.fail(line, cmp.Or(text, "Dt="), "is not a date such as 2026-03-14 or 2026-03-14T09:05:01")
}

func (r *camtReader) decode(into any, start xml.StartElement) error {
	r.tokens.held = heldCount{}
	if err := r.decoder.DecodeElement(into, &start); err != nil {
		return r.malformed(err)
	}
	return nil
}

func (r *camtReader) malformed(err error) error {
	if _, located := errors.AsType[*table.Error](err); located || r.tokens.ctx.Err() != nil {
		return err
	}
	problem := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		problem = fmt.Sprintf("the XML is damaged or cut short (%s)", syntax.Msg)
	}
	return r.fail(r.tokens.line(), "", problem)
}

func (r *camtReader) fail(line int, value, problem string) error {
	return &table.Error{File: r.entry.Name, Line: line, Value: value, Problem: problem, Advice: statement.Again}
}
