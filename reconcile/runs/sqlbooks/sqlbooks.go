// Package sqlbooks reads a merchant's books from its own PostgreSQL or MySQL, with queries that the merchant writes.
// They run read-only in one snapshot, and their rows are streamed as text.
package sqlbooks

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// idsPerQuery is few enough for any server to look each up in an index.
const idsPerQuery = 1000

// The URL holds a password, so no error may quote it.
var errURL = errors.New(`must be a URL such as "postgres://user:password@host/shop" or "mysql://user:password@host:3306/shop", ` +
	`with any of @ / ? # % in the password written as %40 %2F %3F %23 %25`)

// Source is a database and its queries.
type Source struct {
	URL string
	// Queries are by the role of their table. In each, :from and :to stand for the start of a day and of the next.
	Queries map[string]string
	Timeout time.Duration // of each query
}

// Column is a column of a query's answer.
type Column struct {
	Name string
	kind columnKind
}

type columnKind int

const (
	otherColumn columnKind = iota
	textColumn
	integerColumn
)

// connection is one kind of database, in a read-only snapshot.
type connection interface {
	// parameter gives the placeholder of the nth value, from 1.
	parameter(n int) string
	// isAmong gives the condition that a column of the subquery named books has one of some values.
	isAmong(column Column, placeholders []string) string
	// query streams an answer. A row is valid until the next, and a null is empty.
	query(ctx context.Context, text string, values []any, header func([]Column) error, each func([][]byte) error) error
	close()
}

// CheckURL refuses what is not the URL of a supported database.
func CheckURL(text string) error {
	_, err := connector(text)
	return err
}

// connect opens a snapshot, in which times that have no zone are those of now's.
type connect func(ctx context.Context, now time.Time, timeout time.Duration) (connection, error)

func connector(text string) (connect, error) {
	address, err := url.Parse(text)
	if err != nil || address.Fragment != "" || strings.Contains(address.Path+address.RawQuery, "@") {
		return nil, errURL
	}
	switch address.Scheme {
	case "postgres", "postgresql":
		return postgresConnector(text)
	case "mysql", "mariadb":
		return mysqlConnector(address)
	}
	return nil, errURL
}

// Snapshot is a database as it stood at one instant.
type Snapshot struct {
	connection
	timeout time.Duration
	now     time.Time
}

// Open takes a snapshot. Now must be in the business zone.
func (s Source) Open(ctx context.Context, now time.Time) (*Snapshot, error) {
	connect, err := connector(s.URL)
	if err != nil {
		return nil, fmt.Errorf("the address of the books' database %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, min(s.Timeout, 30*time.Second))
	defer cancel()
	conn, err := connect(ctx, now, s.Timeout)
	if err != nil {
		return nil, fmt.Errorf("the books' database cannot be reached: %w", err)
	}
	return &Snapshot{conn, s.Timeout, now}, nil
}

// Close ends the snapshot.
func (s *Snapshot) Close() { s.close() }

// Between runs a query from one time up to another.
func (s *Snapshot) Between(ctx context.Context, query string, from, to time.Time, header func([]Column) error, each func(row [][]byte) error) error {
	text, values := bind(query, s.parameter, from, to)
	return s.run(ctx, text, values, header, each)
}

// ever gives a query over all of time, as a table. The server moves a condition on that table into the query.
func (s *Snapshot) ever(query string) (string, []any) {
	text, values := bind(query, s.parameter, time.Date(1971, 1, 1, 0, 0, 0, 0, time.UTC), s.now.AddDate(0, 0, 2))
	return "SELECT * FROM (\n" + text + "\n) books ", values
}

// One runs a query for one row, of any day.
func (s *Snapshot) One(ctx context.Context, query string, header func([]Column) error, each func(row [][]byte) error) error {
	text, values := s.ever(query)
	return s.run(ctx, text+"LIMIT 1", values, header, each)
}

// Having gives a query's rows, of any day, in which a column has one of some ids.
func (s *Snapshot) Having(ctx context.Context, query string, column Column, ids []string, each func(row [][]byte) error) error {
	var wanted []any
	for _, id := range ids {
		if number, err := strconv.ParseInt(id, 10, 64); column.kind == integerColumn && err == nil {
			wanted = append(wanted, number)
		} else if column.kind != integerColumn && id == strings.ToValidUTF8(id, "") && !strings.ContainsRune(id, 0) {
			wanted = append(wanted, id)
		}
	}
	for some := range slices.Chunk(wanted, idsPerQuery) {
		text, values := s.ever(query)
		placeholders := make([]string, len(some))
		for i := range some {
			placeholders[i] = s.parameter(len(values) + i + 1)
		}
		err := s.run(ctx, text+"WHERE "+s.isAmong(column, placeholders), append(values, some...), func([]Column) error { return nil }, each)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Snapshot) run(ctx context.Context, text string, values []any, header func([]Column) error, each func([][]byte) error) error {
	limited, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	err := s.query(limited, text, values, func(columns []Column) error {
		if len(columns) == 0 {
			return errors.New("it gives no columns; it must be a SELECT")
		}
		return header(columns)
	}, each)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return fmt.Errorf("it took longer than the timeout of %s", s.timeout)
	}
	return err
}
