package reconcile

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/reconcile/internal/spool"
)

// A Cluster runs the stages of an engine, called the driver, on other machines. It only moves blocks and starts tasks,
// each of which is a call of [Work] in the same build of the program. A task may be run again, if all that it emitted is discarded.
type Cluster interface {
	// Add puts one of the driver's blocks in its stream.
	Add(Block) error
	// Run shares a stream's blocks out among tasks, each bucket whole, and gives each task the plan. It gives the blocks that they
	// emit for [ToDriver] to gather, one at a time, and adds the others to their streams. A stream may be run twice.
	Run(ctx context.Context, stream string, plan []byte, gather func(Block) error) error
}

// A Block is opaque rows of one stream, whose keys are in one bucket.
type Block struct {
	Stream  string
	Bucket  int
	Payload []byte
}

// ToDriver is the stream of what tasks have found.
const ToDriver = "driver"

// report is a task's block for the driver.
type report struct {
	harvest

	// In a task's last.
	received int64
	sent     rowCounts
	stock    []SKUTotal
}

type rowCounts [streamCount]int64

func (c *rowCounts) add(other rowCounts) {
	for s, rows := range other {
		c[s] += rows
	}
}

// runOnCluster checks that the tasks were given every row that was sent, so a lost or repeated block fails the run.
func (r *run) runOnCluster(ctx context.Context, s stage) error {
	input, _ := s.work()
	sent, err := r.ship(input, nil, r.options.Cluster.Add)
	if r.sent[input] += sent; err != nil || r.sent[input] == 0 {
		return err
	}
	var received int64
	err = r.options.Cluster.Run(ctx, input.String(), flat.Append(nil, r.plan(s)), func(block Block) error {
		next := flat.Read[report](block.Payload)
		r.take(&next.harvest)
		r.sent.add(next.sent)
		r.lanes[0].stock.addTotals(next.stock)
		received += next.received
		return nil
	})
	if err == nil && received != r.sent[input] {
		return fmt.Errorf("the cluster was sent %d rows (%s), and its tasks got %d; run it again", r.sent[input], input, received)
	}
	return err
}

// ship empties a spool into blocks. Each starts with the names that its rows' numbers stand for, unless those are the driver's.
func (e *Engine) ship(s stream, own *names, emit func(Block) error) (rows int64, _ error) {
	var head []byte
	if own != nil {
		head = flat.Append(nil, own)
	}
	rows = e.spools[s].Len()
	return rows, e.spools[s].Drain(func(partition int, rows []byte) error {
		return emit(Block{s.String(), partition, joinShipment(head, rows)})
	})
}

func (e *Engine) shipAll(own *names, emit func(Block) error) (sent rowCounts, err error) {
	for s := stream(0); s < streamCount && err == nil; s++ {
		sent[s], err = e.ship(s, own, emit)
	}
	return sent, err
}

// Work is one task of a [Cluster]. It reads all of its blocks before it emits any.
func Work(ctx context.Context, planned []byte, blocks iter.Seq2[Block, error], emit func(Block) error) (err error) {
	p, out := flat.Read[plan](planned), &reporter{emit: emit}
	if p.listsMatches {
		p.options.Matched = out.addMatch
	}
	e, err := New(p.options)
	if err != nil {
		return err
	}
	share := spool.NewForShare(e.options.Memory*2/3, e.options.TempDir)
	defer func() { err = errors.Join(err, e.Close(), share.Close()) }()
	r, err := p.start(e)
	if err != nil {
		return err
	}
	if err := r.receive(share.NewWriter(), blocks); err != nil {
		return err
	}
	for _, rows := range r.spools {
		rows.Limit = e.options.Memory / 9
	}
	_, visit := p.stage.work()
	r.collect = func(h *harvest) { out.send(&report{harvest: *h}) }
	if err := r.visit(ctx, share, visit); err != nil {
		return err
	}
	last := &report{harvest: harvest{matches: out.matches}, received: share.Len(), stock: e.stockTotals()}
	if last.sent, err = e.shipAll(nil, emit); err == nil {
		out.send(last)
	}
	return errors.Join(err, out.err)
}

// reporter sends a task's reports, and keeps the first error.
type reporter struct {
	mu      sync.Mutex
	emit    func(Block) error
	matches []Match
	err     error
}

func (r *reporter) send(next *report) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = r.emit(Block{Stream: ToDriver, Payload: flat.Append(nil, next)})
	}
}

func (r *reporter) addMatch(match Match) {
	r.mu.Lock()
	r.matches = append(r.matches, match)
	var full []Match
	if len(r.matches) == harvestSize {
		full, r.matches = r.matches, nil
	}
	if r.mu.Unlock(); full != nil {
		r.send(&report{harvest: harvest{matches: full}})
	}
}
