package reconcile

import (
	"bufio"
	"cmp"
	"context"
	"io"

	"github.com/reconctl/reconctl/internal/base/disklist"
)

// Merger is [Merge] and then [Result.Decide] in bounded memory. Add each part, call Finish once, and Close.
type Merger struct {
	// Reopens, if it is set, picks what the parts list as decided and is open again.
	Reopens func(*Decided) bool

	whole      *Result
	store      *disklist.Store
	lists      *lists
	byKey      *disklist.List[placed]
	settlement *disklist.List[[]byte]
}

// placed is a finding as one of a batch's lists has it.
type placed struct {
	Finding
	list uint8
}

func (b *batch) lists() [4]*[]Finding {
	return [...]*[]Finding{&b.reported, &b.open, &b.cleared, &b.setAside}
}

// NewMerger takes the days, the Memory and the TempDir of the options.
func NewMerger(o Options) *Merger {
	o.Memory = cmp.Or(o.Memory, DefaultMemory/2)
	last, store := max(o.Day, o.LastDay), o.newStore()
	return &Merger{
		whole: &Result{From: o.Day, To: last, Carry: &Carry{Version: CarryVersion, Day: last}},
		store: store, lists: newLists(store), settlement: disklist.New[[]byte](store, nil),
		byKey: disklist.New(store, func(k disklist.Key, p *placed) disklist.Key { return k.Text(p.Key).Int(int64(p.Day)) }),
	}
}

// Close removes the temporary files, which the result needs for as long as it is used.
func (m *Merger) Close() error { return m.store.Close() }

// Visitors add the lists of a part that is read by [ScanResult]. Give the rest of it to Add.
func (m *Merger) Visitors() Visitors {
	into := func(list uint8) func(*Finding) { return func(f *Finding) { m.byKey.Add(&placed{*f, list}) } }
	v := Visitors{
		Findings: into(0), Open: into(1), Cleared: into(2), SetAside: into(3),
		Waiting: m.lists.waiting.Add, Unassigned: m.lists.unassigned.Add, Unclaimed: m.lists.unclaimed.Add,
	}
	v.Decided = func(d *Decided) {
		if m.Reopens == nil || !m.Reopens(d) {
			m.lists.decided.Add(d)
		} else if v.Open(&d.Finding); d.Day >= m.whole.From {
			v.Findings(&d.Finding)
		}
	}
	return v
}

// Add copies a part and its carry.
func (m *Merger) Add(part *Result) error {
	if err := part.Whole().Visit(m.Visitors()); err != nil {
		return err
	}
	small := *part
	small.dropLists()
	if c := part.Carry; c != nil {
		small.Carry = &Carry{Since: c.Since, Decisions: c.Decisions, NotChecked: c.NotChecked}
		out := bufio.NewWriterSize(listWriter{m.settlement}, 64<<10)
		if err := cmp.Or(Each[CarriedOrder](c.EachOrder).note(m.lists.orders.Add), c.writeSettlement(out), out.Flush()); err != nil {
			return err
		}
	}
	m.whole.add(&small)
	return nil
}

type listWriter struct{ pieces *disklist.List[[]byte] }

func (w listWriter) Write(piece []byte) (int, error) {
	w.pieces.Add(&piece)
	return len(piece), nil
}

// EachKey gives the keys of the findings that are open or decided, for which there may be decisions.
func (m *Merger) EachKey(ctx context.Context, visit func(key string) error) error {
	return cmp.Or(
		m.byKey.Each(ctx, func(p *placed) error {
			if p.list != 1 {
				return nil
			}
			return visit(p.Key)
		}),
		m.lists.decided.Each(ctx, func(d *Decided) error {
			if d.Action == Pair {
				return nil
			}
			return visit(d.Key)
		}))
}

// Finish gives the result, abridged.
func (m *Merger) Finish(ctx context.Context, decisions []Decision) (*Result, error) {
	batches, result := disklist.New[batch](m.store, nil), m.whole
	var next batch
	var key string
	err := drain(ctx, m.byKey, func(p *placed) {
		if p.Key != key && next.size() >= harvestSize {
			batches.Add(&next)
			next = batch{}
		}
		list := next.lists()[p.list]
		*list, key = append(*list, p.Finding), p.Key
	})
	if batches.Add(&next); err != nil {
		return nil, err
	}
	result.combine()
	c := &conclusion{lists: m.lists, last: result.To, suggester: newSuggester(m.store, eachIn(ctx, m.lists.unclaimed))}
	if c.decider, err = result.newDecider(eachIn(ctx, batches), eachIn(ctx, m.lists.decided), decisions, nil); err != nil {
		return nil, err
	}
	if err := inTurn(func() error { return c.run(ctx, batches) }, func() error { return result.abridge(m.lists.whole(ctx), nil) }); err != nil {
		return nil, err
	}
	result.sort()
	result.Carry.rest = &carryRest{count: m.lists.orders.Len(), orders: eachIn(ctx, m.lists.orders)}
	if m.settlement.Len() > 0 {
		result.Carry.rest.settlement = func(w io.Writer) error {
			return m.settlement.Each(ctx, func(piece *[]byte) error {
				_, err := w.Write(*piece)
				return err
			})
		}
	}
	return result, nil
}
