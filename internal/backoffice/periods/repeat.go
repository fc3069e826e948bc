package periods

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/nightly"
	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/base/text"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/files"
	"github.com/reconctl/reconctl/reports"
)

// repeated is a day that has been run again from its export.
type repeated struct{ command, outcome string }

// repeat exports a day into a folder, and adds its pairs there. It gives nil for a day with no run.
func (c Calendar) repeat(ctx context.Context, day reconcile.Day, folder string, language reports.Language) (*repeated, error) {
	stored, err := c.Runs.Result(ctx, day, day)
	if refused, ok := errors.AsType[*refusal.Error](err); ok && refused.Class == refusal.NotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if _, err := nightly.WriteFolder(folder, func(add nightly.AddFile) error { return c.Export(ctx, day, reports.CSV, add) }); err != nil {
		return nil, err
	}
	job, flags := c.jobFor(stored, folder)
	command := []string{"reconctl reconcile --date", day.String()}
	for _, s := range slices.Concat(flags, stored.Settings) {
		command = append(command, "--"+s.Flag, shellWord(s.Value))
	}
	r, l := &repeated{command: strings.Join(append(command, "--findings findings-again.csv"), " ")}, text.Language(language)

	var matches reports.Matches
	defer matches.Close() //nolint:errcheck // only a temporary file
	inside := folder + string(filepath.Separator)
	job.Engine.Matched = func(m reconcile.Match) {
		m.Books.Source.File, m.Statement.Source.File = strings.TrimPrefix(m.Books.Source.File, inside), strings.TrimPrefix(m.Statement.Source.File, inside)
		matches.Add(m)
	}
	again, err := files.Run(ctx, job)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		r.outcome = text.NotRepeated.In(l, strings.ReplaceAll(err.Error(), inside, ""))
		return r, nil
	case slices.EqualFunc(stored.Findings, again.Findings, func(a, b reconcile.Finding) bool { return a.Key == b.Key && a.Kind == b.Kind && a.Amount == b.Amount }):
		r.outcome = text.RepeatedAlike.In(l, len(again.Findings))
	default:
		r.outcome = text.RepeatedOtherwise.In(l, len(again.Findings), len(stored.Findings))
	}
	return r, atomicfile.Write(filepath.Join(folder, "matched.csv"), matches.Write)
}

// jobFor gives the run of an export's folder, and the flags that name its files from within it.
func (c Calendar) jobFor(stored *reconcile.Result, folder string) (job files.Job, flags []reconcile.Setting) {
	job = c.Repeat
	job.Engine.Day = stored.To
	flag := func(name, value string) {
		if value != "" {
			flags = append(flags, reconcile.Setting{Flag: name, Value: value})
		}
	}
	present, _ := os.ReadDir(folder) // it has just been written
	for _, entry := range present {
		name, path := strings.TrimSuffix(entry.Name(), filepath.Ext(entry.Name())), filepath.Join(folder, entry.Name())
		tables := map[string]*[]string{
			"orders": &job.Orders, "top-ups": &job.TopUps, "items": &job.Items, "refunds": &job.Refunds, "stock": &job.Stock,
			"decisions": &job.Decisions, "numbers": &job.Numbers,
		}
		singles := map[string]*string{"mapping": &job.Mapping, "carry-in": &job.CarryIn}
		if table := tables[name]; table != nil {
			*table = []string{path}
		} else if single := singles[name]; single != nil {
			*single = path
		} else {
			continue
		}
		flag(name, entry.Name())
	}
	accounts, _ := os.ReadDir(filepath.Join(folder, "statements")) // a day may have none
	for _, account := range accounts {
		job.Statements = append(job.Statements, account.Name()+"="+filepath.Join(folder, "statements", account.Name()))
		flag("statement", account.Name()+"=statements/"+account.Name())
	}
	for _, in := range stored.Inputs {
		if in.Role == reconcile.RoleStatement && in.Rows == 0 && c.Channels[in.Account] != reconcile.ChannelWallet {
			job.NoTrades = append(job.NoTrades, in.Account)
			flag("no-trades", in.Account)
		}
	}
	flag("encoding", job.Encoding)
	flag("decimal", job.Decimal)
	flag("date-order", job.DateOrder)
	return job, flags
}

var plainWord = regexp.MustCompile(`^[\w=/.@%:+-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
