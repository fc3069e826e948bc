package config

import (
	"crypto/rand"
	_ "embed"
	"encoding/base64"
	"errors"
	"os"
	"strings"
)

//go:embed starter.toml
var starter string

//go:embed starter_books.toml
var booksStarter string

var sourceStarters = map[BooksSource]string{
	BooksFiles: `source = "files"
inbox = "inbox"                # exports and statements that are dropped here are taken`,
	BooksSQL: `source = "sql"
url = "env:BOOKS_URL"          # mysql://reader:password@host:3306/shop, or postgres://...
# :from and :to are the start of the day and of the next. Name the columns as an export would.
orders = """
  SELECT order_id, status, channel, amount, paid_at, transaction_id FROM orders
  WHERE paid_at >= :from AND paid_at < :to OR updated_at >= :from"""
#timeout = "10m"               # of each query
#inbox = "inbox"               # statements that are dropped here are taken`,
}

// WriteStarter writes a commented configuration with fresh secrets, for its owner's eyes only. If the file exists it is left
// alone, and the error is fs.ErrExist.
func WriteStarter(path string, source BooksSource) error {
	return writeStarter(path, source, 0o600, strings.NewReplacer())
}

// WriteSystemStarter is WriteStarter for the service that the systemd unit runs. The service reads the file through
// its group, which the folder hands down, and can write only in its data folder.
func WriteSystemStarter(path string, source BooksSource) error {
	return writeStarter(path, source, 0o640, strings.NewReplacer(
		`#data_dir = "reconctl-data"`, `data_dir = "`+systemDataDir+`"`, `inbox = "inbox"`, `inbox = "`+systemDataDir+`/inbox"`))
}

func writeStarter(path string, source BooksSource, mode os.FileMode, places *strings.Replacer) error {
	if err := oneOf(source, BooksOwn, BooksFiles, BooksSQL); err != nil {
		return err
	}
	template := starter
	if source != BooksOwn {
		template = strings.Replace(booksStarter, "{source}", sourceStarters[source], 1)
	}
	eventKey := make([]byte, 32)
	rand.Read(eventKey)
	text := strings.NewReplacer("{token}", rand.Text(), "{metrics_token}", rand.Text(), "{event_key}", base64.StdEncoding.EncodeToString(eventKey)).Replace(template)

	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(places.Replace(text))
	if mode != 0o600 { // whatever the umask
		err = errors.Join(err, file.Chmod(mode))
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
