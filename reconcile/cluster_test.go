package reconcile

import (
	"context"
	"iter"
	"math/rand/v2"
	"testing"
)

// inTurns is a cluster that runs its tasks one after another in this process. The tests in test/spark use a real one.
type inTurns struct {
	streams map[string][]Block
	loses   string // a stream of which no task gets the first block
}

func (c *inTurns) Add(block Block) error {
	c.streams[block.Stream] = append(c.streams[block.Stream], block)
	return nil
}

func (c *inTurns) emit(gather func(Block) error) func(Block) error {
	return func(block Block) error {
		if block.Stream == ToDriver {
			return gather(block)
		}
		return c.Add(block)
	}
}

func (c *inTurns) Run(ctx context.Context, stream string, plan []byte, gather func(Block) error) error {
	const tasks = 2
	blocks := c.streams[stream][bit(stream == c.loses):]
	for task := range tasks {
		var share iter.Seq2[Block, error] = func(yield func(Block, error) bool) {
			for _, block := range blocks {
				if block.Bucket%tasks == task && !yield(block, nil) {
					return
				}
			}
		}
		if err := Work(ctx, plan, share, c.emit(gather)); err != nil {
			return err
		}
	}
	return nil
}

// tryOnCluster has the books and each statement read by an engine of their own.
func tryOnCluster(t *testing.T, cluster *inTurns, options Options, in inputs) (*Result, error) {
	cluster.streams, options.Cluster = map[string][]Block{}, cluster
	driver, err := New(options)
	must(t, err)
	defer func() { must(t, driver.Close()) }()
	read := func(part inputs) {
		reader, err := New(Options{Day: options.Day, LastDay: options.LastDay, Zone: options.Zone, Books: options.Books, Workers: 1})
		must(t, err)
		defer func() { must(t, reader.Close()) }()
		must(t, part.feed(reader, options))
		var feed *Feed
		for _, own := range reader.feeds {
			feed = driver.NewFeed()
			feed.Describe(own.statement)
		}
		must(t, reader.HandOver(t.Context(), cluster.emit(func(block Block) error {
			driver.TakeOver(block.Payload, feed)
			return nil
		})))
	}
	driver.DescribeOrders("orders.csv", in.layout)
	read(inputs{orders: in.orders[:len(in.orders)/2], items: in.items, noWeChat: true})
	read(inputs{lines: in.lines, covers: in.covers, noWeChat: in.noWeChat})
	read(inputs{orders: in.orders[len(in.orders)/2:], refunds: in.refunds, flows: in.flows, noWeChat: true})
	for name, lines := range in.others {
		read(inputs{others: map[string][]Line{name: lines}, noWeChat: true})
	}
	read(inputs{funds: in.funds, noWeChat: true})
	read(inputs{bank: in.bank, noWeChat: true})
	return driver.Finish(t.Context())
}

func onCluster(t *testing.T, options Options, in inputs) *Result {
	result, err := tryOnCluster(t, &inTurns{}, options, in)
	must(t, err)
	return result
}

func TestAClusterGivesWhatOneMachineDoes(t *testing.T) {
	eachRandomDay(t, func(t *testing.T, _ *rand.Rand, options Options, in inputs, want string) {
		same(t, written(t, onCluster(t, options, in)), want)
	})
	r, options := rand.New(rand.NewPCG(5, 1)), exportOptions()
	for days := range 5 {
		in := untidyDay(r, days)
		options.Decisions = nil
		options.Decisions = decideSome(r, mustRun(t, options, in).Open)
		result := mustRun(t, options, in)
		same(t, written(t, onCluster(t, options, in)), written(t, result))
		options = next(t, options, result)
	}
}

func TestAClusterThatLosesABlockFailsTheRun(t *testing.T) {
	_, err := tryOnCluster(t, &inTurns{loses: byOrder.String()}, defaults(), inputs{orders: []Order{paid(noon)}, lines: []Line{charge("T1", noon)}})
	failsWith(t, err, "the cluster was sent 2 rows (orders), and its tasks got 1")
}
