// Package table reads tables as people save them: CSV, TSV, xlsx, xls or Parquet, bare, gzipped or zipped.
//
// A File unpacks into Entries. An Entry whose header is found is a Table, whose Rows are cut into chunks
// at line ends and parsed on every core. Sheets are turned into text on the way in, and Parquet's
// columns into rows of the same shape, so that one parser serves them all.
package table

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/reconctl/reconctl/internal/base/beijing"
	"github.com/reconctl/reconctl/internal/base/tempfile"
)

// Options settle what a file does not say about itself. The zero value suits most files.
type Options struct {
	Encoding  string         // such as gbk or utf-16le; a byte-order mark overrules it
	Decimal   string         // "point" or "comma"
	DateOrder string         // "ymd", "dmy" or "mdy"
	Zone      *time.Location // of times without an offset
	Workers   int            // for Gather; one for each core by default
	// Progress is told of bytes read, from any goroutine. They add up to no more than the file's size.
	Progress func(bytes int64)
}

// File is an open input and what it holds.
type File struct {
	Name    string
	Size    int64
	Entries []*Entry // the file itself, or an archive's members, or a workbook's sheets

	options   Options
	encoding  encoding.Encoding // nil unless the options name one
	mark      decimalMark
	dateOrder dateOrder
	content   io.ReaderAt
	read      atomic.Int64
	unpacked  int64 // as the archives declare it
	members   int
	closers   []func() error
}

// Open opens a file. One that cannot be read twice, such as a pipe, is copied to a temporary file.
func Open(path string, options Options) (*File, error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{Name: path, options: options, content: handle, closers: []func() error{handle.Close}}
	info, err := handle.Stat()
	switch {
	case err != nil:
	case info.IsDir():
		err = &Error{File: path, Problem: "is a folder", Advice: "name a file in it"}
	case info.Mode().IsRegular():
		f.Size = info.Size()
	default:
		f.content, f.Size, err = f.spool(handle)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f.start()
}

// FromBytes opens a file that is held in memory. The name is used in messages.
func FromBytes(name string, content []byte, options Options) (*File, error) {
	return FromReader(name, io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), options)
}

// FromReader opens a file that lies anywhere.
func FromReader(name string, content *io.SectionReader, options Options) (*File, error) {
	return (&File{Name: name, Size: content.Size(), options: options, content: content}).start()
}

func (f *File) start() (*File, error) {
	err := f.applyOptions()
	if err == nil {
		whole := io.NewSectionReader(progressReader{f}, 0, f.Size)
		err = f.unpack(&Entry{Name: f.Name, file: f, whole: whole, open: func() (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(whole, 0, f.Size)), nil
		}}, 0)
	}
	if err == nil && len(f.Entries) == 0 {
		err = &Error{File: f.Name, Problem: "holds no file or sheet with anything in it", Advice: "export or download it again"}
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) applyOptions() (err error) {
	f.options.Zone = cmp.Or(f.options.Zone, beijing.Zone)
	if name := f.options.Encoding; name != "" {
		if f.encoding, err = htmlindex.Get(name); err != nil {
			return fmt.Errorf("unknown encoding %q; use a name such as utf-8, gbk, big5, utf-16le or windows-1252", name)
		}
	}
	var known bool
	if f.mark, known = decimalMarks[f.options.Decimal]; !known {
		return fmt.Errorf("unknown decimal mark %q; use point or comma", f.options.Decimal)
	}
	if f.dateOrder, known = dateOrders[f.options.DateOrder]; !known {
		return fmt.Errorf("unknown date order %q; use ymd, dmy or mdy", f.options.DateOrder)
	}
	return nil
}

// SHA256 gives the hash of the file as it was given, in hex. It reads the file once more.
func (f *File) SHA256() (string, error) {
	hash := sha256.New()
	if _, err := io.Copy(hash, io.NewSectionReader(f.content, 0, f.Size)); err != nil {
		return "", err
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// Close releases the file and any temporary copies.
func (f *File) Close() error {
	var err error
	for _, release := range f.closers {
		err = errors.Join(err, release())
	}
	f.closers = nil
	return err
}

// spool copies a stream to a temporary file that lasts until Close.
func (f *File) spool(stream io.Reader) (io.ReaderAt, int64, error) {
	temporary, err := tempfile.New("")
	if err != nil {
		return nil, 0, err
	}
	f.closers = append(f.closers, temporary.Close)
	size, err := io.Copy(temporary, stream)
	return temporary, size, err
}

type progressReader struct{ file *File }

func (p progressReader) ReadAt(into []byte, offset int64) (int, error) {
	n, err := p.file.content.ReadAt(into, offset)
	if report := p.file.options.Progress; report != nil {
		before := p.file.read.Add(int64(n)) - int64(n)
		if fresh := min(int64(n), p.file.Size-before); fresh > 0 {
			report(fresh)
		}
	}
	return n, err
}
