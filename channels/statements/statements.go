// Package statements reads the statements of payment channels and banks.
//
// [Open] recognises a file's format from its content, whether it is bare, gzipped, zipped or saved again by
// a spreadsheet. [File.Read] then gives its rows as Arrow records for package reconcile, and a [Summary].
package statements

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Error is a fault in a file. Its fields are File, Line, Column, Value, Problem and Advice.
// Several may be returned together; errors.As finds the first.
type Error = table.Error

// ErrNotNeeded matches, by errors.Is, the error of [Open] for a file that is known to come with the statements and
// adds nothing to them, such as a summary or WeChat Pay's 分账账单. The error's text says what the file is.
var ErrNotNeeded = statement.ErrNotNeeded

// Options settle what a file does not say about itself. The zero value suits most files.
type Options struct {
	Encoding  string         // such as gbk or utf-16le; a byte-order mark overrules it
	Decimal   string         // "point" or "comma"
	DateOrder string         // "ymd", "dmy" or "mdy"
	Zone      *time.Location // of times that name none; the Chinese channels' are always Beijing's
	Workers   int            // one for each core by default
	// Progress is told of bytes read, from any goroutine. They add up to no more than the file's size.
	Progress func(bytes int64)
}

// File is a statement whose format has been recognised.
type File struct {
	Name    string
	Size    int64
	Format  string // such as wechat-trade
	Channel string // such as wechat, stripe or bank
	// Covers is what the format can cover. The Summary says what this file does.
	Covers reconcile.Coverage

	file               *table.File
	format             *statement.Format
	details, summaries []*table.Entry
	skipped            []*table.Entry // in no known format
	unneeded           []string
}

// Open opens a statement and recognises its format.
func Open(path string, options Options) (*File, error) {
	file, err := table.Open(path, table.Options(options))
	if err != nil {
		return nil, err
	}
	return recognise(file)
}

// FromBytes is Open for a statement that is held in memory. The name is used in messages and records.
func FromBytes(name string, content []byte, options Options) (*File, error) {
	file, err := table.FromBytes(name, content, table.Options(options))
	if err != nil {
		return nil, err
	}
	return recognise(file)
}

// FromReader is Open for a statement that lies anywhere.
func FromReader(name string, content *io.SectionReader, options Options) (*File, error) {
	file, err := table.FromReader(name, content, table.Options(options))
	if err != nil {
		return nil, err
	}
	return recognise(file)
}

// Pieces is for a run on a cluster: it cuts the file into pieces of about so many bytes, if several machines can read it together.
func (f *File) Pieces(size int64) ([]Piece, error) {
	if !f.format.Divisible {
		return nil, nil
	}
	return f.file.Pieces(size)
}

// Piece is some of a file's rows.
type Piece = table.Piece

// Read parses the statement and gives deliver its rows, as records of reconcile.LineSchema or
// reconcile.MovementSchema; Stripe, PayPal and Adyen give both. Deliver is called from several goroutines at once and must not keep a record;
// if it is nil the rows are only summed. After an error, what was delivered is incomplete.
//
// A statement that does not balance is no error: see [Summary.Err].
func (f *File) Read(ctx context.Context, deliver func(arrow.Record) error) (*Summary, error) {
	out := &statement.Output{Deliver: deliver, Covers: f.format.Covers}
	if err := f.format.Read(ctx, f.details, f.summaries, out); err != nil {
		return nil, err
	}
	for _, name := range f.unneeded {
		out.Notef("%s is not needed and was not read", name)
	}
	for _, e := range f.skipped {
		if holdsMoney(e) {
			out.Gapf("%s has rows with dates and amounts, but is in no known format and was not read", e.Name)
		} else {
			out.Notef("%s is no part of the statement and was not read", e.Name)
		}
	}
	return f.summarise(out)
}

// SHA256 gives the hash of the file as it was given, in hex. It reads the file once more.
func (f *File) SHA256() (string, error) { return f.file.SHA256() }

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }

// List gives a file's own path, or every file in and below a folder, in order of name.
// Hidden files, and those that a desktop adds by itself, are left out.
func List(path string) ([]string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, err
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
			return err
		case strings.HasPrefix(entry.Name(), ".") || table.IsJunk(name):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir():
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = &Error{File: path, Problem: "is a folder with no files in it", Advice: "put the statements there, or name them"}
	}
	return files, err
}

func recognise(file *table.File) (*File, error) {
	f := &File{Name: file.Name, Size: file.Size, file: file}
	if err := f.claimEntries(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	f.Format, f.Channel, f.Covers = f.format.Name, f.format.Channel, f.format.Covers
	return f, nil
}
