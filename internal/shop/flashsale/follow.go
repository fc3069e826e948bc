package flashsale

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/pg/watermark"
)

const (
	compareInterval = time.Minute
	// lookBack is how long before a sale its SKU's orders are remembered, so that their repeats are known.
	lookBack = 24 * time.Hour
	// keepFor is how long a sale's keys outlive the last server that tends them.
	keepFor = 24 * time.Hour
	// factsPerCall keeps Redis from being held up by one script.
	factsPerCall = 500
)

// facts says of each order, by id, that it has a claim, or one of these.
type facts map[string]string

const (
	spent  = "spent"  // it exists, and holds nothing in the sale
	absent = "absent" // its hold ran out, and it does not exist
	forget = "forget" // Redis has it, and should not
)

// Drift is how a sale in Redis differed from the database.
type Drift struct {
	SaleID      string
	Corrections int
	Rebuilt     bool // Redis had nothing of it
}

// Follow brings Redis up to date with new and removed sales, new stock, cancelled orders, and orders whose
// outcome was unknown.
func (g *Gate) Follow(ctx context.Context) error {
	g.Redis.Probe(ctx)
	listed, err := g.relist(ctx)
	if err != nil {
		return err
	}
	for _, s := range listed.bySKU {
		err = errors.Join(err, unlessDown(g.follow(ctx, s)))
	}
	return err
}

func (g *Gate) follow(ctx context.Context, s *sale) error {
	now := g.Now()
	started, err := s.run(ctx, "start_follow", millis(now))
	if err != nil || len(started) == 0 {
		return err
	}
	epoch, overdue := started[0], started[2:]
	cursor, err := strconv.ParseInt(started[1], 10, 64)
	if err != nil {
		return err
	}
	committed, err := watermark.Committed(ctx, g.Pool, "events", "position")
	if err != nil {
		return err
	}
	found, err := g.readFacts(ctx, s, `
		SELECT order_id FROM events WHERE position > $3 AND position <= $4 AND type = 'order.cancelled' UNION ALL SELECT unnest($5::text[])`,
		cursor, committed, overdue)
	if err != nil {
		return err
	}
	for _, id := range overdue {
		found[id] = cmp.Or(found[id], absent)
	}
	if _, err := s.record(ctx, found, now); err != nil {
		return err
	}
	return g.endFollow(ctx, s, epoch, cmp.Or(committed, cursor))
}

// endFollow copies the supply, and notes that every cancelling up to the cursor has been given back.
func (g *Gate) endFollow(ctx context.Context, s *sale, epoch string, cursor int64) error {
	var supply string
	err := g.Pool.QueryRow(ctx, `
		SELECT ((SELECT sum(available) FROM stock WHERE sku = $2) + (SELECT coalesce(sum(taken), 0) FROM sale_allowances WHERE sale_id = $1))::text`,
		s.ID, s.SKU).Scan(&supply)
	if err == nil {
		_, err = s.run(ctx, "end_follow", epoch, strconv.FormatInt(cursor, 10), supply, strconv.Itoa(int(keepFor.Seconds())))
	}
	return err
}

// Compare builds each sale that Redis lacks, and checks the others order by order: once a minute, and sooner if
// the database has refused what Redis admitted. It gives those that it had to correct.
func (g *Gate) Compare(ctx context.Context) (drifts []Drift, err error) {
	listed, err := g.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range listed.bySKU {
		drift, failure := g.compare(ctx, s)
		if err = errors.Join(err, unlessDown(failure)); drift.Corrections > 0 {
			drifts = append(drifts, drift)
		}
	}
	return drifts, err
}

// compare reads Redis first: whatever it then had as accepted was committed, so the database must show it too.
func (g *Gate) compare(ctx context.Context, s *sale) (drift Drift, err error) {
	now := g.Now()
	started, err := s.run(ctx, "start_compare", millis(now), millis(now.Add(compareInterval)), rand.Text())
	if err != nil || len(started) == 0 {
		return drift, err
	}
	epoch, drift := started[0], Drift{SaleID: s.ID, Rebuilt: started[1] == ""}
	defer func() { g.corrections.Add(float64(drift.Corrections)) }()
	cursor, err := watermark.Committed(ctx, g.Pool, "events", "position")
	if err != nil {
		return drift, err
	}
	missing, err := g.readFacts(ctx, s, `SELECT order_id FROM stock_flow WHERE at >= $3 AND sku = $2 AND kind = 'RESERVE'`,
		slices.MinFunc([]time.Time{now, s.StartsAt}, time.Time.Compare).Add(-lookBack))
	if err != nil {
		return drift, err
	}
	mistaken := facts{}
	for pair := range slices.Chunk(started[2:], 2) {
		if id, known := pair[0], pair[1]; missing[id] == known {
			delete(missing, id)
		} else if missing[id] != spent {
			mistaken[id] = forget
		}
	}
	for _, corrections := range []facts{mistaken, missing} {
		wrong, err := s.record(ctx, corrections, now)
		if drift.Corrections += wrong; err != nil {
			return drift, err
		}
	}
	wrong, err := s.count(ctx, "recount")
	if drift.Corrections += wrong; err != nil {
		return drift, err
	}
	return drift, g.endFollow(ctx, s, epoch, cursor)
}

// readFacts looks up those of a query's order ids that are for the sale's SKU. $1 is the sale, and $2 its SKU.
func (g *Gate) readFacts(ctx context.Context, s *sale, ids string, args ...any) (facts, error) {
	rows, _ := g.Pool.Query(ctx, fmt.Sprintf(`
		SELECT id, CASE WHEN status <> 'CANCELLED' AND $1 = ANY(sales) THEN quantities[array_position(skus, $2)] || ' ' || user_id ELSE '%s' END
		FROM orders WHERE id = ANY(ARRAY(%s)) AND $2 = ANY(skus)`, spent, ids),
		// Planned each time, since the best plan depends on how much of the table is wanted.
		append([]any{pgx.QueryExecModeCacheDescribe, s.ID, s.SKU}, args...)...)
	found := facts{}
	var id, fact string
	_, err := pgx.ForEachRow(rows, []any{&id, &fact}, func() error {
		found[id] = fact
		return nil
	})
	return found, err
}

// record tells Redis the facts, and gives the number that it had wrong.
func (s *sale) record(ctx context.Context, news facts, now time.Time) (wrong int, err error) {
	pairs := make([]string, 0, 2*len(news))
	for id, fact := range news {
		pairs = append(pairs, id, fact)
	}
	for some := range slices.Chunk(pairs, 2*factsPerCall) {
		more, err := s.count(ctx, append([]string{"record", millis(now)}, some...)...)
		if wrong += more; err != nil {
			return wrong, err
		}
	}
	return wrong, nil
}

// count runs an operation that answers with a number.
func (s *sale) count(ctx context.Context, args ...string) (int, error) {
	answer, err := s.run(ctx, args...)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(answer[0])
}
