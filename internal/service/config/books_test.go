package config

import (
	"path/filepath"
	"testing"

	"github.com/reconctl/reconctl/reconcile"
)

func TestMistakesAboutTheBooksAndFeesAreNamed(t *testing.T) {
	const sql, wallet = "books = {source = 'sql', url = 'mysql://h/d', orders = ", "accounts.a = {kind = 'wallet', fee_terms = "
	for text, want := range map[string]string{
		"books.source = 'paper'":                                                   "books.source",
		"books.inbox = 'in'":                                                       `books.source: must be "files" or "sql"`,
		"books = {source = 'files', orders = 'x'}":                                 `books.source: must be "sql"`,
		"books.source = 'sql'":                                                     "books.url: is missing",
		sql + `"SELECT ':from', a::from -- :from"}`:                                "books.orders: must use :from",
		"books.source = 'files'\naccounts.a.kind = 'wallet'":                       "accounts.a.kind",
		"books.source = 'files'\naccounts.a = {kind = 'wechat', serial_no = 'AB'}": "accounts.a.private_key_file: is missing",
		wallet + "[{product = 'APP'}]}":                                            "each term needs a rate",
		wallet + "[{rate = '1%', from = '1 April'}]}":                              "is not a date",
		wallet + "[{rate = '1%'}, {rate = '2%'}]}":                                 "the same date and product",
		"nightly.tolerance = 'a few fen'":                                          "is not an amount",
	} {
		_, err := loadIn(t, t.TempDir(), text)
		wantError(t, err, want)
	}
}

func TestAFeeTermIsRead(t *testing.T) {
	c := load(t, "accounts.a = {kind = 'wallet', fee_terms = [{rate = '0.38%', from = '2026-04-01', product = 'APP'}]}")
	if term := c.Accounts["a"].FeeTerms[0]; term.From.String() != "2026-04-01" || term.Rate.Rate != reconcile.Rate(3800) || term.Product != "APP" {
		t.Errorf("got %+v", term)
	}
}

func TestEachStarterOfOutsideBooksCanBeServed(t *testing.T) {
	t.Setenv("BOOKS_URL", "mysql://reader:password@db.example/shop")
	for _, source := range []BooksSource{BooksFiles, BooksSQL} {
		path := filepath.Join(t.TempDir(), DefaultFile)
		must(t, WriteStarter(path, source))
		c, err := Load(path)
		must(t, err)
		if must(t, c.CheckService()); c.Books.Source != source || !c.IsKeyless("wechat") {
			t.Errorf("%s: got %+v", source, c.Books)
		}
	}
}
