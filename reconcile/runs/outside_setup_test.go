package runs_test

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"mime/multipart"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/reconctl/reconctl/channels/statements"
	"github.com/reconctl/reconctl/fixtures"
	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/service/config"
	"github.com/reconctl/reconctl/internal/testkit/localmariadb"
	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
	"github.com/reconctl/reconctl/reconcile/tickets"
)

// newOutsideShop has accounts with no keys, and first starts on the morning after a day.
func newOutsideShop(t *testing.T, day reconcile.Day, adjust ...func(*config.Config)) *shop {
	s := &shop{}
	s.World = st.New(t, append([]func(*config.Config){s.listen(t), func(c *config.Config) { c.Books.Source = config.BooksFiles }}, adjust...)...)
	s.Server = s.AddServerWith(nil)
	s.jump(day, "12:00")
	must(t, s.Runs.CheckDatabase(t.Context()))
	s.operator = s.as(staff.Operate)
	return s
}

// morning is what a shop has on the morning after a day.
type morning struct {
	day   reconcile.Day
	books map[string]string // paths, by role
	bills string            // a folder
}

// generate gives some days in a shape, and the faults that are planted in them.
func generate(t testing.TB, options fixtures.Options) (mornings []morning, faults []string) {
	for _, folder := range st.Must(fixtures.Generate(t.Context(), t.TempDir(), options))(t) {
		m := morning{reconcile.DayOf(folder.First), map[string]string{}, filepath.Join(folder.Path, "statements")}
		for _, role := range runs.BookRoles() {
			if path := filepath.Join(folder.Path, strings.ReplaceAll(role, "_", "-")+".csv"); exists(path) {
				m.books[role] = path
			}
		}
		for _, fault := range folder.Expected {
			faults = append(faults, fault.Kind+" "+fault.OrderID)
		}
		mornings = append(mornings, m)
	}
	return mornings, faults
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func (s *shop) importBills(folder string) {
	s.T.Helper()
	for _, path := range st.Must(statements.List(folder))(s.T) {
		st.Must(s.upload("name="+filepath.Base(path), st.Must(os.ReadFile(path))(s.T)))(s.T)
	}
}

func (s *shop) importBooks(query string, paths map[string]string) (receipt runs.BooksReceipt, _ error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, role := range runs.BookRoles() {
		if path := paths[role]; path != "" {
			st.Must(st.Must(form.CreateFormFile(role, filepath.Base(path)))(s.T).Write(st.Must(os.ReadFile(path))(s.T)))(s.T)
		}
	}
	must(s.T, form.Close())
	answer, err := s.operator.Open(s.T.Context(), http.MethodPost, "/v1/books?"+query, form.FormDataContentType(), &body)
	if err != nil {
		return receipt, err
	}
	defer answer.Close() //nolint:errcheck // only read
	return receipt, json.NewDecoder(answer).Decode(&receipt)
}

// importOrders gives a day's books as one table of text.
func (s *shop) importOrders(day reconcile.Day, rows ...string) error {
	path := filepath.Join(s.T.TempDir(), "orders.csv")
	must(s.T, os.WriteFile(path, []byte("order_id,status,channel,amount,paid_at\n"+strings.Join(rows, "\n")+"\n"), 0o600))
	_, err := s.importBooks("date="+day.String(), map[string]string{"orders": path})
	s.Work()
	return err
}

func (s *shop) allTickets() []tickets.Ticket {
	return st.Must(tickets.List(s.T.Context(), s.Pool, tickets.Filter{IncludeClosed: true}))(s.T)
}

func (s *shop) expectOneTicketEach(faults []string) {
	s.T.Helper()
	var filed []string
	for _, ticket := range s.allTickets() {
		filed = append(filed, fmt.Sprint(ticket.Kind, " ", ticket.OrderID))
	}
	st.Equal(s.T, "tickets", slices.Sorted(slices.Values(filed)), slices.Sorted(slices.Values(faults)))
}

// shopDatabase is the database of a merchant's own order system.
type shopDatabase struct {
	*sql.DB
	t        testing.TB
	url      string
	timeType string
}

var shopDatabases = map[string]func(testing.TB) shopDatabase{
	"MariaDB": func(t testing.TB) shopDatabase {
		db, url := localmariadb.Database(t)
		return shopDatabase{db, t, url, "datetime"}
	},
	"PostgreSQL": func(t testing.TB) shopDatabase {
		url := pgtest.EmptyURL(t)
		db := st.Must(sql.Open("pgx", url))(t)
		t.Cleanup(func() { must(t, db.Close()) })
		return shopDatabase{db, t, url, "timestamptz"}
	},
}

func onEachDatabase(t *testing.T, test func(*testing.T, shopDatabase)) {
	t.Parallel()
	for name, open := range shopDatabases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func (db shopDatabase) exec(statements ...string) {
	db.t.Helper()
	for _, statement := range statements {
		st.Must(db.ExecContext(db.t.Context(), statement))(db.t)
	}
}

// source reads the books from the database, with the queries that set gives.
func (db shopDatabase) source(set func(*config.Books)) func(*config.Config) {
	return func(c *config.Config) {
		c.Books.Source, c.Books.URL = config.BooksSQL, config.NewSecret(db.url)
		set(&c.Books)
	}
}

// load brings a table up to date with an export, whose first column identifies its rows. Times and money get their proper types.
func (db shopDatabase) load(table, path string) {
	db.t.Helper()
	text := bytes.TrimPrefix(st.Must(os.ReadFile(path))(db.t), []byte("\ufeff"))
	rows := st.Must(csv.NewReader(bytes.NewReader(text)).ReadAll())(db.t)
	var columns, ids, values []string
	isTime := func(column string) bool {
		return strings.HasSuffix(column, "时间") || strings.HasSuffix(column, "at")
	}
	for _, column := range rows[0] {
		kind := "varchar(64)"
		if isTime(column) {
			kind = db.timeType
		} else if strings.HasSuffix(column, "金额") || column == "amount" {
			kind = "decimal(12, 2)"
		}
		columns = append(columns, column+" "+kind)
	}
	for _, row := range rows[1:] {
		for i, cell := range row {
			if isTime(rows[0][i]) && db.timeType == "timestamptz" {
				row[i] += "+08"
			}
			if row[i] = "'" + row[i] + "'"; cell == "" {
				row[i] = "NULL"
			}
		}
		ids, values = append(ids, row[0]), append(values, "("+strings.Join(row, ",")+")")
	}
	db.exec(fmt.Sprintf("CREATE TABLE IF NOT EXISTS %s (%s)", table, strings.Join(columns, ",")),
		fmt.Sprintf("CREATE INDEX IF NOT EXISTS %s_by_id ON %[1]s (%s)", table, rows[0][0]))
	if ids != nil {
		db.exec(fmt.Sprintf("DELETE FROM %s WHERE %s IN (%s)", table, rows[0][0], strings.Join(ids, ",")),
			fmt.Sprintf("INSERT INTO %s VALUES %s", table, strings.Join(values, ",")))
	}
}

// itemQueries read the tables that an export with a row for each item was loaded into.
func itemQueries(b *config.Books) {
	b.Orders = "SELECT * FROM orders WHERE 买家付款时间 >= :from AND 买家付款时间 < :to OR 订单创建时间 >= :from AND 订单创建时间 < :to"
	b.TopUps = "SELECT * FROM top_ups WHERE 支付时间 >= :from AND 支付时间 < :to"
}

// live takes a shop through its mornings. Its books are in the database if there is one, and are imported otherwise.
func (s *shop) live(db *shopDatabase, mornings []morning) {
	s.T.Helper()
	for _, m := range mornings {
		for role, path := range m.books {
			if db != nil {
				db.load(role, path)
			}
		}
		s.at(m.day+1, "09:00")
		s.importBills(m.bills)
		if db == nil {
			s.Work()
			st.Must(s.importBooks("date="+m.day.String(), m.books))(s.T)
		}
		s.Work()
		status := st.Must(s.Runs.Status(s.T.Context(), m.day))(s.T)
		st.Equal(s.T, fmt.Sprint(m.day, status.Unfetched, status.Problem), status.State, runs.Finished)
	}
}
