package uploads

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/internal/backoffice/inbox"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
)

// recognise goes by the inbox's rules, so that a file is the same thing however it comes.
func (t Tray) recognise(ctx context.Context, f *File, content []byte) (err error) {
	statement, notStatement := statements.FromBytes(f.Name, content, statements.Options{Zone: t.Zone})
	if notStatement == nil {
		defer statement.Close() //nolint:errcheck // only read
		f.Channel = statement.Channel
	}
	if t.OutsideBooks {
		f.Role, err = inbox.RoleOf(f.Name, f.Channel, func() (string, error) { return t.roleByColumns(ctx, f.Name, content) })
	}
	switch {
	case err != nil:
		return err
	case f.Role != "":
		f.Channel = ""
		f.From, f.To = inbox.DaysInName(f.Name, reconcile.DayOf(t.Now().In(t.Zone)))
		return t.examineBooks(ctx, f, content)
	case notStatement != nil:
		f.Problem = storable(notStatement)
		return nil
	}
	switch f.Role = reconcile.RoleStatement; {
	case statement.Covers&reconcile.CoversBank != 0:
		f.Role = reconcile.RoleBank
	case statement.Covers&reconcile.CoversFunds != 0:
		f.Role = reconcile.RoleFunds
	}
	extent, err := statement.Survey(ctx, 0, 0) // no statement is of that day, so all of it is read
	if f.From, f.To = extent.From, extent.To; err != nil {
		f.Problem = storable(err)
	}
	return ctx.Err()
}

// roleByColumns does not take orders whose status column is unknown for top-ups, which need no status.
func (t Tray) roleByColumns(ctx context.Context, name string, content []byte) (string, error) {
	role, err := t.Runs.RoleOf(ctx, name, content)
	if err != nil || role != reconcile.RoleTopUps {
		return role, err
	}
	outline, _ := t.Runs.Outline(ctx, role, name, content) // what is wrong with the file is found when it is examined
	if !topUpWords.MatchString(strings.Join(outline.Header, " ")) {
		role = reconcile.RoleOrders
	}
	return role, nil
}

var topUpWords = regexp.MustCompile(`(?i)top.?up|recharge|充值|储值(单号|金额|时间)`)

func (t Tray) examineBooks(ctx context.Context, f *File, content []byte) error {
	outline, err := t.Runs.Outline(ctx, f.Role, f.Name, content)
	if f.NeedsMapping, f.Problem = outline.Unsettled(), ""; refusal.Is(err) {
		f.Problem, err = storable(err), nil
	}
	return err
}

// Reexamine takes a file for a table of the books, and looks at it afresh, as after a change to the mapping.
func (t Tray) Reexamine(ctx context.Context, f File, role string, content []byte) error {
	f.Role = role
	if err := t.examineBooks(ctx, &f, content); err != nil {
		return err
	}
	return t.update(ctx, f)
}

// storable fits the errors of a file, which may quote it, into a column of text.
func storable(err error) string {
	return fmt.Sprintf("%.4000s", strings.ReplaceAll(strings.ToValidUTF8(err.Error(), "?"), "\x00", "?"))
}
