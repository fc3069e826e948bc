package table

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	headSize     = 64 << 10 // of text in which a format or a header is looked for
	encodingSize = 1 << 20  // of bytes by which UTF-8 is told from GBK
)

// Entry is one stream of a File. It can be read any number of times, by one goroutine at a time.
type Entry struct {
	// Name is the file's name, followed by /member for an archive or /sheet for a workbook.
	Name string

	file    *File
	open    func() (io.ReadCloser, error)
	whole   *io.SectionReader // the same bytes, if they can be read in any order
	parquet *parquetFile
	refusal *Error      // why this member of an archive is no text
	typed   bool        // a sheet or Parquet: cells cannot shift, and numbers have a decimal point
	epoch   int64       // days to add to a workbook's dates
	filler  mergeFiller // as each reading of the sheet starts

	head     []byte
	skip     int               // bytes of a UTF-8 byte-order mark
	encoding encoding.Encoding // nil for UTF-8
	bareCR   bool
}

// Fail makes an error about the entry as a whole.
func (e *Entry) Fail(problem, advice string) *Error {
	return &Error{File: e.Name, Problem: problem, Advice: advice}
}

// IsText is false for a member of an archive that is known to be something else, such as a PDF.
func (e *Entry) IsText() bool { return e.refusal == nil }

// Options gives the options that the file was opened with. Its Zone is never nil.
func (e *Entry) Options() Options { return e.file.options }

func (e *Entry) damaged(err error) *Error {
	if located, ok := errors.AsType[*Error](err); ok {
		return located
	}
	return e.Fail("is damaged or cut short ("+err.Error()+")", "export or download it again")
}

// Open gives the entry's bytes as they are. Errors in reading them are of type *Error.
func (e *Entry) Open() (io.ReadCloser, error) {
	stream, err := e.open()
	if err != nil {
		return nil, e.damaged(err)
	}
	return readCloser{locatedReader{stream, e}, stream}, nil
}

type locatedReader struct {
	stream io.Reader
	entry  *Entry
}

func (l locatedReader) Read(into []byte) (int, error) {
	n, err := l.stream.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, l.entry.damaged(err)
	}
	return n, err
}

func (e *Entry) peek(size int64) ([]byte, error) { return readStart(e.Open, size) }

func readStart(open func() (io.ReadCloser, error), size int64) ([]byte, error) {
	stream, err := open()
	if err != nil {
		return nil, err
	}
	defer stream.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(stream, size))
}

func (e *Entry) randomAccess() (*io.SectionReader, error) {
	if e.whole != nil {
		return e.whole, nil
	}
	stream, err := e.Open()
	if err != nil {
		return nil, err
	}
	defer stream.Close() //nolint:errcheck // only read
	content, size, err := e.file.spool(stream)
	return io.NewSectionReader(content, 0, size), err
}

// Head gives up to 64 KiB from the start of Text. It fails unless IsText.
func (e *Entry) Head() ([]byte, error) {
	if e.refusal != nil {
		return nil, e.refusal
	}
	if e.head != nil {
		return e.head, nil
	}
	if !e.typed {
		if err := e.chooseEncoding(); err != nil {
			return nil, err
		}
	}
	head, err := readStart(e.decoded, headSize)
	if err != nil {
		return nil, err
	}
	end := bytes.IndexAny(head, "\r\n")
	if e.bareCR = end >= 0 && !bytes.HasPrefix(bytes.TrimLeft(head[end:], "\r"), []byte("\n")); e.bareCR {
		head, _, _ = transform.Bytes(bareCRToLF{}, head) // it cannot fail
	}
	e.head = head
	return head, nil
}

// Text gives the entry as UTF-8 with no byte-order mark. Its lines end in LF or CRLF.
func (e *Entry) Text() (io.ReadCloser, error) {
	if _, err := e.Head(); err != nil {
		return nil, err
	}
	stream, err := e.decoded()
	if err != nil || !e.bareCR {
		return stream, err
	}
	return readCloser{transform.NewReader(stream, bareCRToLF{}), stream}, nil
}

func (e *Entry) chooseEncoding() error {
	start, err := e.peek(encodingSize)
	if err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(start, []byte("\ufeff")):
		e.skip = len("\ufeff")
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		e.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case e.file.encoding != nil:
		e.encoding = e.file.encoding
	case !mostlyUTF8(start):
		e.encoding = simplifiedchinese.GB18030
	}
	return nil
}

// mostlyUTF8 forgives a few broken characters, as a database leaves when it cuts a product's name short.
// In GBK text, about half of the bytes past ASCII are invalid as UTF-8.
func mostlyUTF8(text []byte) bool {
	if utf8.Valid(text) {
		return true
	}
	valid := bytes.ToValidUTF8(text, nil)
	return 10*(len(text)-len(valid)) < len(valid)-utf8.RuneCount(valid)
}

func (e *Entry) decoded() (io.ReadCloser, error) {
	stream, err := e.Open()
	if err != nil {
		return nil, err
	}
	if e.encoding != nil {
		return readCloser{e.encoding.NewDecoder().Reader(stream), stream}, nil
	}
	if _, err := io.CopyN(io.Discard, stream, int64(e.skip)); err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return stream, nil
}

// bareCRToLF ends lines as the parser expects, for files that a Mac spreadsheet saved with CR alone.
type bareCRToLF struct{ transform.NopResetter }

func (bareCRToLF) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	n := copy(dst, src)
	if n < len(src) {
		err = transform.ErrShortDst
	} else if !atEOF && n > 0 && src[n-1] == '\r' {
		n, err = n-1, transform.ErrShortSrc
	}
	for i := range n {
		if src[i] == '\r' && (i+1 == len(src) || src[i+1] != '\n') {
			dst[i] = '\n'
		}
	}
	return n, n, err
}
