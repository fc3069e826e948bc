package runs

import (
	"cmp"
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/exports"
)

// compareWithLast numbers a pass, and says how it differs from the day's last. It gives withdraw what only that one found.
func (r *Runner) compareWithLast(ctx context.Context, p pass, result *reconcile.Result, withdraw func(*reconcile.Finding)) (done Pass, err error) {
	tally := result.Tally()
	done = Pass{Result: result, Run: Run{
		Day: p.Day, Version: 1, FinishedAt: r.now(), Checked: []string{}, Awaited: p.Awaited,
		Findings: int(reconcile.Count(tally.Findings)), Open: int(reconcile.Count(tally.Open)), Incomplete: !result.Complete(),
	}}
	if tally.Decided > 0 {
		if done.Result, err = result.With(withDecided(result.Whole())); err != nil {
			return done, err
		}
	}
	for _, check := range result.Checks {
		if check.Leg == reconcile.LegPayments && check.Checked {
			done.Checked = append(done.Checked, check.Account)
		}
	}
	done.News = done.Complete()
	last, err := lastPass(ctx, r.pool, p.Day, true)
	if last.ID == 0 {
		return done, err
	}
	given, err := exports.Get(ctx, r.pool, last.Exports)
	if err != nil {
		return done, err
	}
	replaced := slices.ContainsFunc(last.Bills, func(id int64) bool { return !slices.Contains(p.Bills, id) }) ||
		slices.ContainsFunc(given, func(e Export) bool { return e.Origin != exports.Queried && !slices.Contains(p.Exports, e.ID) })
	if done.Version = last.Version; replaced || len(last.Awaited) == 0 {
		done.Version++
	}
	differs, err := r.compareFindings(ctx, last, result, withdraw)
	if !slices.ContainsFunc(last.Awaited, Awaited.isNeeded) {
		done.News = done.News && differs
	}
	return done, err
}

// compareFindings reports whether the two passes found anything else on their own day, whether or not it has been decided since.
func (r *Runner) compareFindings(ctx context.Context, last pass, result *reconcile.Result, withdraw func(*reconcile.Finding)) (differs bool, _ error) {
	var listed, found, foundBefore textSet
	note := func(into *textSet) reconcile.Visitors {
		add := func(f *reconcile.Finding) { into.add(string(f.Kind) + " " + f.Key) }
		return reconcile.Visitors{Findings: add, Decided: func(d *reconcile.Decided) {
			if d.Day == result.To {
				add(&d.Finding)
			}
		}}
	}
	list := func(f *reconcile.Finding) { listed.add(f.Key) }
	err := cmp.Or(
		result.Whole().Visit(note(&found)),
		result.Whole().Visit(reconcile.Visitors{Open: list, Cleared: list, SetAside: list, Decided: func(d *reconcile.Decided) { list(&d.Finding) }}))
	if err != nil {
		return false, err
	}
	listed = listed.sorted()
	before := note(&foundBefore)
	before.Open = func(f *reconcile.Finding) {
		if !listed.has(f.Key) {
			withdraw(f)
		}
	}
	before.Cleared = before.Open
	_, err = last.row().scan(ctx, r.pool, before)
	return !slices.Equal(found.sorted(), foundBefore.sorted()), err
}

// textSet holds a hash of each text, so that a flood's keys take little memory.
type textSet []xxh3.Uint128

func compareHashes(a, b xxh3.Uint128) int {
	return cmp.Or(cmp.Compare(a.Hi, b.Hi), cmp.Compare(a.Lo, b.Lo))
}

func (s *textSet) add(text string) { *s = append(*s, xxh3.HashString128(text)) }

func (s textSet) sorted() textSet {
	slices.SortFunc(s, compareHashes)
	return slices.Compact(s)
}

// has needs a set that is sorted.
func (s textSet) has(text string) bool {
	_, found := slices.BinarySearchFunc(s, xxh3.HashString128(text), compareHashes)
	return found
}
