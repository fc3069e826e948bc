package table

import (
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/apache/arrow/go/v15/parquet"
	"github.com/apache/arrow/go/v15/parquet/file"
	"github.com/apache/arrow/go/v15/parquet/metadata"
)

// parquetFile is an entry whose first line names the columns, so that row n is line n+1. Its header is found in that text.
type parquetFile struct {
	entry     *Entry
	content   *io.SectionReader
	footer    *metadata.FileMetaData
	columns   []int // those that hold one value for each row
	names     []string
	constants []string // the values of the last few names, which its folders give
}

func (f *File) addParquet(e *Entry) (err error) {
	p := &parquetFile{entry: &Entry{Name: e.Name, file: f, typed: true}}
	defer p.entry.recoverDamage(&err)
	if p.content, err = e.randomAccess(); err != nil {
		return err
	}
	rows, err := p.open(false)
	if err != nil {
		return p.entry.damaged(err)
	}
	p.footer = rows.source.MetaData()
	for i := range p.footer.Schema.NumColumns() {
		if column := p.footer.Schema.Column(i); column.MaxRepetitionLevel() == 0 {
			p.columns, p.names = append(p.columns, i), append(p.names, column.Path())
		}
	}
	p.entry.parquet, p.entry.open = p, p.openAsText
	f.Entries = append(f.Entries, p.entry)
	return nil
}

// SetPartition gives a Parquet file the columns that a warehouse keeps in the names of its folders, as in channel=wechat.
// The path is the file's below its table's folder, with slashes. Call it before anything is read.
func (f *File) SetPartition(path string) {
	folders := strings.Split(path, "/")
	for _, folder := range folders[:len(folders)-1] {
		name, written, isPartition := strings.Cut(folder, "=")
		value, err := url.PathUnescape(written)
		if value == "__HIVE_DEFAULT_PARTITION__" {
			value = ""
		}
		if p := f.Entries[0].parquet; p != nil && isPartition && err == nil && !slices.Contains(p.names, name) {
			p.names, p.constants = append(p.names, name), append(p.constants, value)
		}
	}
}

func (p *parquetFile) groups() int64 {
	if len(p.columns) == 0 {
		return 0
	}
	return int64(len(p.footer.RowGroups))
}

func (p *parquetFile) rowsIn(from, to int64) (rows int) {
	for _, group := range p.footer.RowGroups[from:to] {
		rows += int(group.NumRows)
	}
	return rows
}

func (p *parquetFile) pieces(size int64) (pieces []Piece) {
	filled := size
	for group := range p.groups() {
		if filled >= size {
			pieces, filled = append(pieces, Piece{From: group}), 0
		}
		pieces[len(pieces)-1].To, filled = group+1, filled+p.footer.RowGroups[group].TotalByteSize
	}
	return pieces
}

// parquetRows reads Parquet's own columns. The library's Arrow layer would label every timestamp as UTC,
// and so move a merchant's local times by eight hours.
type parquetRows struct {
	*parquetFile
	source *file.Reader
	typed  bool
	cells  []cellAppender
	types  []*valueType
	left   int64 // rows in this group
	given  int64 // bytes
}

func (p *parquetFile) open(typed bool) (*parquetRows, error) {
	properties := parquet.NewReaderProperties(boundedAllocator{memory.DefaultAllocator})
	properties.BufferedStreamEnabled = true // a row group may be larger than memory
	source, err := file.NewParquetReader(io.NewSectionReader(p.content, 0, p.content.Size()), file.WithReadProps(properties))
	return &parquetRows{parquetFile: p, source: source, typed: typed}, err
}

func (p *parquetRows) start(number int) error {
	group := p.source.RowGroup(number)
	p.left, p.cells, p.types = group.NumRows(), nil, nil
	for _, i := range p.columns {
		column, err := group.Column(i)
		if err != nil {
			return p.entry.Fail("has a column that cannot be read ("+err.Error()+")", "write it again, compressed with Snappy, Zstandard or gzip")
		}
		w := cellWriter{logical: column.Descriptor().LogicalType(), typed: p.typed}
		w.value = typeOf(column.Type(), w.logical)
		p.cells, p.types = append(p.cells, w.appenderOf(column)), append(p.types, w.value)
	}
	for _, value := range p.constants {
		w := cellWriter{typed: p.typed}
		p.cells = append(p.cells, func(text []byte) ([]byte, error) { return w.text(text, []byte(value)), nil })
	}
	return nil
}

// count refuses a small file whose dictionaries stand for any amount of text.
func (p *parquetRows) count(bytes int) error {
	if p.given += int64(bytes); p.given > p.entry.file.unpackLimit() {
		return p.entry.tooLarge()
	}
	return nil
}

func (p *parquetFile) openAsText() (_ io.ReadCloser, err error) {
	defer p.entry.recoverDamage(&err)
	rows, err := p.open(false)
	if err != nil {
		return nil, err
	}
	var group int64
	return p.entry.asText(appendRow(nil, p.names), func(text []byte) (_ []byte, err error) {
		for ; rows.left <= 0; group++ {
			if group == p.groups() {
				return text, io.EOF
			}
			if err := rows.start(int(group)); err != nil {
				return text, err
			}
		}
		rows.left--
		for _, cell := range rows.cells {
			if text, err = cell(text); err != nil {
				return nil, err
			}
			text = append(text, ',')
		}
		text[len(text)-1] = '\n'
		return text, nil
	}, rows.source.Close), nil
}

// maxParquetPage bounds what a damaged page header can make the library allocate.
const maxParquetPage = 256 << 20

// boundedAllocator panics, as an allocator must, at a size that only a damaged file asks for.
type boundedAllocator struct{ memory.Allocator }

func (b boundedAllocator) Allocate(size int) []byte { return b.Allocator.Allocate(boundedSize(size)) }

func (b boundedAllocator) Reallocate(size int, held []byte) []byte {
	return b.Allocator.Reallocate(boundedSize(size), held)
}

func boundedSize(size int) int {
	if size > maxParquetPage {
		panic(fmt.Sprintf("a page is larger than %d MiB", maxParquetPage>>20))
	}
	return size
}
