package sqlbooks

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

type postgres struct{ conn *pgx.Conn }

func postgresConnector(url string) (connect, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		return nil, errURL
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // it prepares nothing, and every value travels as text
	return func(ctx context.Context, now time.Time, timeout time.Duration) (connection, error) {
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return nil, err
		}
		if _, err = conn.Exec(ctx, `BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY`); err == nil {
			// The server ends a query by itself a little after it has been given up.
			_, err = conn.Exec(ctx, `
				SELECT set_config('timezone', $1, true), set_config('statement_timeout', $2, true),
				       set_config('datestyle', 'ISO', true), set_config('client_encoding', 'UTF8', true)`,
				now.Location().String(), strconv.FormatInt((timeout+time.Second).Milliseconds(), 10))
		}
		if err != nil {
			_ = conn.Close(ctx)
			return nil, err
		}
		return postgres{conn}, nil
	}, nil
}

func (postgres) parameter(n int) string { return "$" + strconv.Itoa(n) }

func (postgres) isAmong(column Column, placeholders []string) string {
	name, list := pgx.Identifier{"books", column.Name}.Sanitize(), strings.Join(placeholders, ", ")
	switch column.kind {
	case integerColumn:
		return fmt.Sprintf("%s = ANY (ARRAY[%s]::bigint[])", name, list)
	case otherColumn:
		name += "::text"
	}
	return fmt.Sprintf("%s IN (%s)", name, list)
}

func (p postgres) query(ctx context.Context, text string, values []any, header func([]Column) error, each func([][]byte) error) error {
	rows, _ := p.conn.Query(ctx, text, values...)
	defer rows.Close()
	more := rows.Next()
	if err := rows.Err(); err != nil {
		return err
	}
	var columns []Column
	for _, field := range rows.FieldDescriptions() {
		columns = append(columns, Column{field.Name, postgresKinds[field.DataTypeOID]})
	}
	if err := header(columns); err != nil {
		return err
	}
	for ; more; more = rows.Next() {
		if err := each(rows.RawValues()); err != nil {
			return err
		}
	}
	return rows.Err()
}

var postgresKinds = map[uint32]columnKind{
	pgtype.TextOID: textColumn, pgtype.VarcharOID: textColumn, pgtype.BPCharOID: textColumn,
	pgtype.Int2OID: integerColumn, pgtype.Int4OID: integerColumn, pgtype.Int8OID: integerColumn,
}

func (p postgres) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = p.conn.Close(ctx) // nothing was written
}
