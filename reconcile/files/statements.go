package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/reconcile"
)

// openStatements opens the statements that were named, and those of the run's days in the folders that were.
func (r *run) openStatements(ctx context.Context) error {
	var errs []error
	all := lister{cluster: r.Cluster}
	for _, given := range r.Statements {
		account, path := splitAccount(given)
		files, err := all.list(ctx, path)
		errs = append(errs, err, r.openListed(ctx, account, files))
	}
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return err
	}
	if len(r.passedOver) > 0 && len(r.NoTrades) == 0 && !slices.ContainsFunc(r.inputs, func(in *input) bool { return in.channel != "" }) {
		return fmt.Errorf("no file is a statement of %s (%s); download the statements, or declare a day with none by --no-trades",
			span(r.first, r.last), r.passedOver[len(r.passedOver)-1].Notes[0])
	}
	return nil
}

func (r *run) openListed(ctx context.Context, account string, files []listed) error {
	var errs []error
	var undated []*input
	var hasOtherDays bool
	for _, f := range files {
		in, days, err := r.openIfDue(ctx, account, f)
		switch {
		case f.inFolder() && errors.Is(err, statements.ErrNotNeeded):
			r.passOver(f.path, f.size, period{}, err.Error())
		case err != nil:
			errs = append(errs, err)
		case in == nil:
			hasOtherDays = true
			r.passOver(f.path, f.size, days, fmt.Sprintf("%s is a statement of %s", f.path, span(days.From, days.To)))
		case f.inFolder() && days.From == 0:
			undated = append(undated, in)
		default:
			r.inputs = append(r.inputs, in)
		}
	}
	for _, in := range undated {
		if !hasOtherDays {
			r.inputs = append(r.inputs, in)
			continue
		}
		// An old empty bill must not stand in for one that was never downloaded.
		errs = append(errs, in.file.Close())
		r.passOver(in.Name, in.Bytes, period{}, in.Name+" has no rows, and nothing says which day it is of")
	}
	return errors.Join(errs...)
}

// period is the days of a statement or of a run. It is zero if they are not known.
type period struct {
	From reconcile.Day `json:"from"`
	To   reconcile.Day `json:"to"`
}

func (r *run) isOtherDays(p period) bool { return p.From != 0 && (p.To < r.first || p.From > r.last) }

func span(from, to reconcile.Day) string {
	if to <= from {
		return from.String()
	}
	return from.String() + " to " + to.String()
}

// openIfDue gives no input for a file in a folder that is of other days. One that was named is left for the engine to refuse.
func (r *run) openIfDue(ctx context.Context, account string, f listed) (*input, period, error) {
	if days := r.folder.recall(f); f.inFolder() && r.isOtherDays(days) {
		return nil, days, nil
	}
	in := &input{opening: f.opening()}
	file, err := r.openStatement(ctx, account, &in.opening)
	if err != nil {
		return nil, period{}, err
	}
	in.file, in.channel = file, file.Channel
	in.Input = reconcile.Input{Role: roleOf(file.Covers), Name: file.Name, Account: cmp.Or(account, file.Channel), Format: file.Format, Bytes: file.Size}
	if !f.inFolder() {
		return in, period{}, nil
	}
	extent, err := file.Survey(ctx, r.first, r.last)
	if err != nil {
		return nil, period{}, errors.Join(err, file.Close())
	}
	days := period{extent.From, extent.To}
	if days.From == 0 {
		days = lastDateIn(f.path)
	}
	if !r.isOtherDays(days) {
		return in, days, nil
	}
	r.folder.remember(f, days)
	return nil, days, file.Close()
}

// openStatement opens a file again if it turns out to be of an account that has a zone of its own.
func (r *run) openStatement(ctx context.Context, account string, o *opening) (statementFile, error) {
	file, err := r.reader.openStatement(o, r.content(ctx, o), r.withProgress())
	if err != nil {
		return file, err
	}
	if o.zone = r.StatementZones[cmp.Or(account, file.Channel)]; o.zone == nil {
		return file, nil
	}
	if err := file.Close(); err != nil {
		return file, err
	}
	return r.reader.openStatement(o, r.content(ctx, o), r.withProgress())
}

var dateInName = regexp.MustCompile(`(?:\b|[^0-9])(20\d\d)-?(\d\d)-?(\d\d)(?:\b|[^0-9])`)

// lastDateIn gives the day that a path names last. It is all that dates an empty bill.
func lastDateIn(path string) (named period) {
	for _, match := range dateInName.FindAllStringSubmatch(path, -1) {
		if day, err := reconcile.ParseDay(match[1] + "-" + match[2] + "-" + match[3]); err == nil {
			named = period{day, day}
		}
	}
	return named
}

func (r *run) passOver(path string, size int64, days period, why string) {
	r.passedOver = append(r.passedOver, reconcile.Input{
		Role: reconcile.RolePassedOver, Name: path, Bytes: size, From: days.From, To: days.To, Notes: []string{why},
	})
}

func roleOf(covers reconcile.Coverage) string {
	switch {
	case covers&reconcile.CoversBank != 0:
		return reconcile.RoleBank
	case covers&reconcile.CoversTrades == 0:
		return reconcile.RoleFunds
	}
	return reconcile.RoleStatement
}
