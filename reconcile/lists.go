package reconcile

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// Each goes through a list in order, and stops at the first error: visit's own, or one in reading the list back from disk.
type Each[T any] func(visit func(*T) error) error

// Lists are those of a result that can grow as long as its inputs.
type Lists struct {
	Findings, Open, Cleared, SetAside Each[Finding]
	Decided                           Each[Decided]
	Waiting                           Each[Waiting]
	Unassigned, Unclaimed             Each[BankLine]
}

// Whole gives the result's lists in full, even if it is abridged.
func (r *Result) Whole() Lists {
	if r.rest != nil {
		return r.rest.whole
	}
	return Lists{
		eachOf(r.Findings), eachOf(r.Open), eachOf(r.Cleared), eachOf(r.SetAside), eachOf(r.Decided), eachOf(r.Waiting), eachOf(r.Unassigned), eachOf(r.Unclaimed),
	}
}

func eachOf[T any](items []T) Each[T] {
	return func(visit func(*T) error) error {
		for i := range items {
			if err := visit(&items[i]); err != nil {
				return err
			}
		}
		return nil
	}
}

func eachIn[T any](ctx context.Context, list *disklist.List[T]) Each[T] {
	return func(visit func(*T) error) error { return list.Each(ctx, visit) }
}

// Then gives the list followed by another.
func (each Each[T]) Then(more Each[T]) Each[T] {
	return func(visit func(*T) error) error {
		if err := each(visit); err != nil {
			return err
		}
		return more(visit)
	}
}

// Pull turns the list into a function that gives its next item, or else nil and any error. Call stop afterwards.
func (each Each[T]) Pull() (next func() (*T, error), stop func()) {
	var err error
	pull, stop := iter.Pull(func(yield func(*T) bool) {
		err = each(func(item *T) error {
			if !yield(item) {
				return context.Canceled
			}
			return nil
		})
	})
	return func() (*T, error) {
		item, _ := pull()
		return item, err
	}, stop
}

// into adds every item to a slice.
func (each Each[T]) into(slice *[]T) error {
	return each(func(item *T) error {
		*slice = append(*slice, *item)
		return nil
	})
}

// lists are a result's long lists and its carry's, while a run makes them.
type lists struct {
	store                 *disklist.Store
	findings              *disklist.List[listed]
	cleared, setAside     *disklist.List[Finding]
	decided               *disklist.List[Decided]
	waiting               *disklist.List[Waiting]
	unassigned, unclaimed *disklist.List[BankLine]

	orders  *disklist.List[CarriedOrder]
	trades  *disklist.List[openTrade]
	credits *disklist.List[bankLine]
}

// listed is a finding that is new, open or, as most are, both.
type listed struct {
	Finding
	isNew, isOpen bool
	// earlier are the run's reports of an open finding that has changed since. They get its suggestion.
	earlier []Finding
}

func newLists(store *disklist.Store) *lists {
	return &lists{
		store:    store,
		findings: disklist.New(store, func(k disklist.Key, l *listed) disklist.Key { return findingOrder(k, &l.Finding) }),
		cleared:  disklist.New(store, findingOrder), setAside: disklist.New(store, findingOrder),
		decided: disklist.New(store, decidedOrder), waiting: disklist.New(store, waitingOrder),
		unassigned: disklist.New(store, bankLineOrder), unclaimed: disklist.New(store, bankLineOrder),
		orders:  disklist.New(store, func(k disklist.Key, o *CarriedOrder) disklist.Key { return k.Text(o.OrderID) }),
		trades:  disklist.New(store, func(k disklist.Key, t *openTrade) disklist.Key { return k.Text(t.Key).Text(t.Account).Text(t.Currency) }),
		credits: disklist.New(store, oldestFirst),
	}
}

func findingOrder(k disklist.Key, f *Finding) disklist.Key {
	return k.Int(int64(f.Day)).Int(int64(f.Kind.Rank())).Text(f.Key)
}

func decidedOrder(k disklist.Key, d *Decided) disklist.Key { return findingOrder(k, &d.Finding) }

func waitingOrder(k disklist.Key, w *Waiting) disklist.Key {
	k = k.Int(int64(w.Since)).Int(int64(slices.Index(legOrder, w.Leg))).Text(w.OrderID).Text(w.RefundID).Text(w.Account).Text(w.TransactionID)
	return cmp.Or(w.Statement, w.Books, &Evidence{}).Source.key(k.Text(w.Currency).Int(w.Amount).Text(string(w.Reason)))
}

func bankLineOrder(k disklist.Key, l *BankLine) disklist.Key {
	return l.Source.key(k.Int(int64(l.Day))).Text(l.Key)
}

func (s Source) key(k disklist.Key) disklist.Key { return k.Text(s.File).Int(s.Row) }

func (l *lists) addFinding(f *listed) {
	for _, report := range f.earlier {
		report.Suggestion = f.Suggestion
		l.findings.Add(&listed{Finding: report, isNew: true})
	}
	f.earlier = nil
	l.findings.Add(f)
}

func (l *lists) whole(ctx context.Context) Lists {
	findings := func(belongs func(*listed) bool) Each[Finding] {
		return func(visit func(*Finding) error) error {
			return l.findings.Each(ctx, func(f *listed) error {
				if !belongs(f) {
					return nil
				}
				return visit(&f.Finding)
			})
		}
	}
	return Lists{
		Findings: findings(func(f *listed) bool { return f.isNew }), Open: findings(func(f *listed) bool { return f.isOpen }),
		Cleared: eachIn(ctx, l.cleared), SetAside: eachIn(ctx, l.setAside), Decided: eachIn(ctx, l.decided), Waiting: eachIn(ctx, l.waiting),
		Unassigned: eachIn(ctx, l.unassigned), Unclaimed: eachIn(ctx, l.unclaimed),
	}
}

// addLists adds every item of the lists to the result's own.
func (r *Result) addLists(l Lists) error {
	return cmp.Or(l.Findings.into(&r.Findings), l.Open.into(&r.Open), l.Cleared.into(&r.Cleared), l.SetAside.into(&r.SetAside),
		l.Decided.into(&r.Decided), l.Waiting.into(&r.Waiting), l.Unassigned.into(&r.Unassigned), l.Unclaimed.into(&r.Unclaimed))
}

func (r *Result) dropLists() {
	r.Findings, r.Open, r.Cleared, r.SetAside, r.Decided, r.Waiting, r.Unassigned, r.Unclaimed, r.rest = nil, nil, nil, nil, nil, nil, nil, nil, nil
}
