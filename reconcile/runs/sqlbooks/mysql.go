package sqlbooks

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"
)

type mysqlSession struct {
	db   *sql.DB
	conn *sql.Conn
}

// mysqlConnector takes the driver's own parameters, such as tls=true, and socket=PATH in place of a host.
func mysqlConnector(address *url.URL) (connect, error) {
	parameters := address.Query()
	socket := parameters.Get("socket")
	parameters.Del("socket")
	config, err := mysql.ParseDSN("/?" + parameters.Encode())
	if err != nil || socket == "" && address.Hostname() == "" {
		return nil, errURL
	}
	config.Net, config.Addr = "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "3306"))
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	if config.TLS != nil {
		config.TLS.ServerName = address.Hostname()
	}
	config.User, config.DBName = address.User.Username(), strings.TrimPrefix(address.Path, "/")
	config.Passwd, _ = address.User.Password()
	// The text protocol gives each value as the server writes it, and is all that some servers speak.
	config.InterpolateParams, config.ParseTime, config.MultiStatements, config.Logger = true, false, false, &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, errURL
	}
	return func(ctx context.Context, now time.Time, _ time.Duration) (_ connection, err error) {
		m := mysqlSession{db: sql.OpenDB(connector)}
		if m.conn, err = m.db.Conn(ctx); err != nil {
			_ = m.db.Close()
			return nil, err
		}
		for _, statement := range []string{
			"SET time_zone = '" + now.Format("-07:00") + "'",
			"SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
			"START TRANSACTION WITH CONSISTENT SNAPSHOT",
		} {
			if _, err := m.conn.ExecContext(ctx, statement); err != nil {
				m.close()
				return nil, err
			}
		}
		return m, nil
	}, nil
}

func (mysqlSession) parameter(int) string { return "?" }

func (mysqlSession) isAmong(column Column, placeholders []string) string {
	return fmt.Sprintf("books.`%s` IN (%s)", strings.ReplaceAll(column.Name, "`", "``"), strings.Join(placeholders, ", "))
}

func (m mysqlSession) query(ctx context.Context, text string, values []any, header func([]Column) error, each func([][]byte) error) error {
	rows, err := m.conn.QueryContext(ctx, text, values...)
	if err != nil {
		return err
	}
	defer rows.Close() //nolint:errcheck // Err has the last word
	types, err := rows.ColumnTypes()
	if err != nil {
		return err
	}
	columns, row, targets := make([]Column, len(types)), make([][]byte, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = Column{Name: t.Name()}, (*sql.RawBytes)(&row[i])
		if strings.HasSuffix(t.DatabaseTypeName(), "INT") {
			columns[i].kind = integerColumn
		}
	}
	if err := header(columns); err != nil {
		return err
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		for i, cell := range row {
			if bytes.HasPrefix(cell, []byte("0000-00-00")) { // MySQL's time for "not yet"
				row[i] = nil
			}
		}
		if err := each(row); err != nil {
			return err
		}
	}
	return rows.Err()
}

func (m mysqlSession) close() { _, _ = m.conn.Close(), m.db.Close() } // nothing was written
