package config

import (
	"errors"
	"time"

	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/sqlbooks"
)

// BooksSource says whose books the nightly run reads, and how they come.
type BooksSource string

// The sources.
const (
	BooksOwn   BooksSource = "service"
	BooksFiles BooksSource = "files"
	BooksSQL   BooksSource = "sql"
)

// Books describes the books. All but Source are for those of another system.
type Books struct {
	Source    BooksSource `toml:"source"`
	Mapping   string      `toml:"mapping"`
	Inbox     string      `toml:"inbox"`
	Encoding  string      `toml:"encoding"`
	Decimal   string      `toml:"decimal"`
	DateOrder string      `toml:"date_order"`

	URL     Secret   `toml:"url"`
	Timeout Duration `toml:"timeout"` // of each query
	Orders  string   `toml:"orders"`
	TopUps  string   `toml:"top_ups"`
	Items   string   `toml:"items"`
	Refunds string   `toml:"refunds"`
	Stock   string   `toml:"stock"`
}

// AreOutside reports whether another system keeps the books.
func (b Books) AreOutside() bool { return b.Source == BooksFiles || b.Source == BooksSQL }

// Queries gives each table's query, by its role. A table that is not read has an empty one.
func (b Books) Queries() map[string]string {
	return map[string]string{
		reconcile.RoleOrders: b.Orders, reconcile.RoleTopUps: b.TopUps, reconcile.RoleItems: b.Items, reconcile.RoleRefunds: b.Refunds, reconcile.RoleStock: b.Stock,
	}
}

func (b Books) check(f *faults) {
	if !f.add("books.source", oneOf(b.Source, BooksOwn, BooksFiles, BooksSQL)) {
		return
	}
	if !b.AreOutside() && b.Mapping+b.Inbox+b.Encoding+b.Decimal+b.DateOrder != "" {
		f.add("books.source", errors.New(`must be "files" or "sql", since the section says how to read another system's books`))
	}
	if b.Decimal != "" {
		f.add("books.decimal", oneOf(b.Decimal, "point", "comma"))
	}
	if b.DateOrder != "" {
		f.add("books.date_order", oneOf(b.DateOrder, "ymd", "dmy", "mdy"))
	}
	if b.Source != BooksSQL {
		if b.URL.Given() || b.Orders+b.TopUps+b.Items+b.Refunds+b.Stock != "" {
			f.add("books.source", errors.New(`must be "sql", since the section has a url or a query`))
		}
		return
	}
	f.add("books.url", present(b.URL.Given()))
	f.add("books.orders", present(b.Orders != ""))
	f.add("books.timeout", between(b.Timeout.Duration, time.Second, time.Hour))
	for _, role := range []string{reconcile.RoleOrders, reconcile.RoleTopUps, reconcile.RoleItems, reconcile.RoleRefunds, reconcile.RoleStock} {
		if query := b.Queries()[role]; query != "" {
			f.add("books."+role, sqlbooks.CheckQuery(query))
		}
	}
}

// IsKeyless reports whether an account at a channel has no keys, and so takes its bills by import. It may still name its merchant id.
func (c *Config) IsKeyless(name string) bool {
	a := c.Accounts[name]
	return c.Books.AreOutside() && a.Kind != KindWallet && !a.APIv3Key.Given() &&
		a.PrivateKeyFile+a.SerialNo+a.PublicKeyFile+a.AlipayPublicKeyFile+a.AppCertFile+a.BaseURL+a.GatewayURL == ""
}
