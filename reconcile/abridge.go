package reconcile

import (
	"cmp"
	"io"
	"slices"
)

// MaxListed is how many of one kind each list of an abridged result holds.
const MaxListed = 2000

// unlisted is what an abridged result knows beyond its own lists.
type unlisted struct {
	whole Lists
	tally Tally
	files io.Closer // nil if the whole lists are in memory
}

// Abridged gives the result with no more in its [Lists] than a person can read: the largest findings of each kind, the
// largest that wait for each reason, and the bank's largest rows. [Result.Tally] and [Result.Whole] still cover them all.
//
// What was decided one by one is all kept. If some of what was decided by day and kind is left out, the rest has that for its key.
// An abridged result is for reports, and not for [Merge], [Chain] or [Result.Decide].
func (r *Result) Abridged() *Result {
	if r.rest != nil {
		return r
	}
	short, _ := r.With(r.Whole()) // lists in memory never fail
	return short
}

// With gives an abridged copy of the result, whose whole lists are these.
func (r *Result) With(lists Lists) (*Result, error) {
	short := *r
	return &short, short.abridge(lists, nil)
}

// Close removes the temporary files of a result that [Options.Abridge] made. Other results need none.
func (r *Result) Close() error {
	if r.rest == nil || r.rest.files == nil {
		return nil
	}
	return r.rest.files.Close()
}

func (r *Result) abridge(whole Lists, files io.Closer) (err error) {
	var findings, open, cleared, setAside largest[Finding]
	var decided largest[Decided]
	var waiting largest[Waiting]
	var unassigned, unclaimed largest[BankLine]
	ofFinding := func(f *Finding) (string, int64) { return string(f.Kind), f.Amount }
	ofBankLine := func(l *BankLine) (string, int64) { return "", abs(l.Amount) }
	r.rest = &unlisted{whole: whole, files: files}
	r.rest.tally, err = Lists{
		Findings: findings.watch(whole.Findings, ofFinding), Open: open.watch(whole.Open, ofFinding),
		Cleared: cleared.watch(whole.Cleared, ofFinding), SetAside: setAside.watch(whole.SetAside, ofFinding),
		Decided:    decided.watch(whole.Decided, func(d *Decided) (string, int64) { return cmp.Or(d.together, d.Key), d.Amount }),
		Waiting:    waiting.watch(whole.Waiting, func(w *Waiting) (string, int64) { return string(w.Reason), w.Amount }),
		Unassigned: unassigned.watch(whole.Unassigned, ofBankLine), Unclaimed: unclaimed.watch(whole.Unclaimed, ofBankLine),
	}.tally(r.From)
	r.Findings, r.Open, r.Cleared, r.SetAside = findings.list(), open.list(), cleared.list(), setAside.list()
	r.Decided, r.Waiting, r.Unassigned, r.Unclaimed = decided.list(), waiting.list(), unassigned.list(), unclaimed.list()
	for i := range r.Decided {
		if d := &r.Decided[i]; d.together != "" && decided.groups[d.together].isCut {
			d.Key = d.together // so that a workbook which is given back decides them all again
		}
	}
	return err
}

// largest keeps the largest items of each group, and of equal ones the first.
type largest[T any] struct {
	groups map[string]*leaders[T]
	count  int64
}

type leaders[T any] struct {
	items []sized[T]
	isCut bool
	least int64 // once it has been cut, no larger item has been
}

type sized[T any] struct {
	item        *T
	size, place int64
}

// watch gives the list, and notes its items as they pass.
func (l *largest[T]) watch(list Each[T], measure func(*T) (group string, size int64)) Each[T] {
	l.groups = map[string]*leaders[T]{}
	return func(visit func(*T) error) error {
		return list(func(item *T) error {
			name, size := measure(item)
			if l.groups[name] == nil {
				l.groups[name] = &leaders[T]{}
			}
			if group := l.groups[name]; !group.isCut || size > group.least {
				if group.items = append(group.items, sized[T]{item, size, l.count}); len(group.items) > MaxListed+MaxListed/4 {
					group.cut()
				}
			}
			l.count++
			return visit(item)
		})
	}
}

func (g *leaders[T]) cut() {
	if len(g.items) > MaxListed {
		slices.SortFunc(g.items, func(a, b sized[T]) int { return cmp.Or(cmp.Compare(b.size, a.size), cmp.Compare(a.place, b.place)) })
		g.items, g.isCut, g.least = slices.Delete(g.items, MaxListed, len(g.items)), true, g.items[MaxListed-1].size
	}
}

// list gives what was kept, in the order in which it came.
func (l *largest[T]) list() []T {
	var kept []sized[T]
	for _, group := range l.groups {
		group.cut()
		kept = append(kept, group.items...)
	}
	slices.SortFunc(kept, func(a, b sized[T]) int { return cmp.Compare(a.place, b.place) })
	items := make([]T, len(kept))
	for i := range kept {
		items[i] = *kept[i].item
	}
	return items
}
