package table

import (
	"bytes"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// Limits on what a file may unpack to.
const (
	MaxEntries  = 1000     // members of its archives
	MaxUnpacked = 32 << 30 // bytes
	MaxRatio    = 200      // times its own size; real tables stay under 30
	MaxNesting  = 3        // archives inside archives

	ratioFloor = 64 << 20 // the ratio applies only past this many bytes
)

// unpack adds an entry to the file, or what the entry holds if it is a container.
func (f *File) unpack(e *Entry, depth int) error {
	start, err := e.peek(sniffSize)
	if err != nil {
		return err
	}
	gzipped, zipped := bytes.HasPrefix(start, []byte("\x1f\x8b")), bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06"))
	switch {
	case depth > MaxNesting:
		return e.Fail(fmt.Sprintf("lies more than %d archives deep", MaxNesting), "unpack it first")
	case gzipped:
		return f.unpack(f.gunzipped(e), depth+1)
	case zipped:
		return f.unpackZip(e, depth)
	case bytes.HasPrefix(start, []byte("PAR1")):
		return f.addParquet(e)
	case bytes.HasPrefix(start, []byte(compoundFileMagic)):
		return f.addBinaryWorkbook(e)
	case isMarkup(start):
		return f.addMarkup(e)
	case len(start) == 0 && e.Name == f.Name:
		return e.Fail("is empty", "export or download it again")
	}
	e.refusal = e.foreign(start)
	if e.refusal != nil && e.Name == f.Name {
		return e.refusal
	}
	f.Entries = append(f.Entries, e)
	return nil
}

func (f *File) gunzipped(packed *Entry) *Entry {
	return &Entry{Name: packed.Name, file: f, open: func() (io.ReadCloser, error) {
		source, err := packed.open()
		if err != nil {
			return nil, err
		}
		stream, err := gzip.NewReader(source)
		if err != nil {
			_ = source.Close()
			return nil, err
		}
		return readCloser{&limitedReader{stream, packed, f.unpackLimit()}, source}, nil
	}}
}

func (f *File) unpackZip(e *Entry, depth int) error {
	content, err := e.randomAccess()
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return e.damaged(err)
	}
	if f.members += len(archive.File); f.members > MaxEntries {
		return e.Fail(fmt.Sprintf("holds more than %d files", MaxEntries), "unpack it and give the files that are needed")
	}
	var size int64
	for _, member := range archive.File {
		if member.Flags&1 != 0 {
			return e.Fail("is protected by a password", "unpack it with the password and give the files inside")
		}
		// The zip reader fails a member that outgrows its declared size.
		size += int64(min(member.UncompressedSize64, MaxUnpacked+1))
	}
	if f.unpacked += size; f.unpacked > f.unpackLimit() {
		return e.tooLarge()
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(m *zip.File) bool { return m.Name == name })
	}
	switch {
	case has("xl/workbook.xml"):
		return f.addWorkbook(e, archive, size)
	case has("xl/workbook.bin"), has("content.xml"), has("Index/Document.iwa"), has("word/document.xml"):
		return e.Fail("is an .xlsb, .ods, Numbers or Word document", "save it as .xlsx or CSV")
	}
	for _, member := range archive.File {
		name := memberName(member)
		if member.FileInfo().IsDir() || IsJunk(name) {
			continue
		}
		if err := f.unpack(&Entry{Name: e.Name + "/" + name, file: f, open: member.Open}, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// memberName decodes a name by its bytes: Alipay writes GBK and a Mac UTF-8, and neither sets the flag.
func memberName(member *zip.File) string {
	if utf8.ValidString(member.Name) {
		return member.Name
	}
	name, _ := simplifiedchinese.GB18030.NewDecoder().String(member.Name) // it replaces what it cannot decode
	return name
}

// warehouseMarks are what Spark, Hive and their like leave beside a table's parts.
var warehouseMarks = regexp.MustCompile(`^_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\d+)$`)

// IsJunk knows the files that a desktop or a warehouse adds to a folder by itself.
func IsJunk(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(name, "__MACOSX/") || strings.HasPrefix(base, "._") || strings.HasPrefix(base, "~$") ||
		base == ".DS_Store" || base == "Thumbs.db" || base == "desktop.ini" || warehouseMarks.MatchString(base)
}

// foreignFormats are known by their first bytes, so that they can be refused by name.
var foreignFormats = []struct{ magic, problem, advice string }{
	{"%PDF-", "is a PDF", "download the CSV or Excel form of it instead"},
	{"Rar!\x1a", "is a RAR archive", "unpack it first"},
	{"7z\xbc\xaf", "is a 7z archive", "unpack it first"},
	{"\xfd7zXZ", "is an xz archive", "unpack it first"},
	{"\x28\xb5\x2f\xfd", "is a Zstandard archive", "unpack it first"},
	{"BZh9", "is a bzip2 archive", "unpack it first"},
	{"\x89PNG", "is a picture", "export the table as CSV or .xlsx"},
	{"\xff\xd8\xff", "is a picture", "export the table as CSV or .xlsx"},
}

// sniffSize reaches past a tar header and the opening tags of a web page.
const sniffSize = 1024

func (e *Entry) foreign(start []byte) *Error {
	for _, format := range foreignFormats {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return e.Fail(format.problem, format.advice)
		}
	}
	if len(start) > 262 && string(start[257:262]) == "ustar" {
		return e.Fail("is a tar archive", "unpack it first")
	}
	return nil
}

func (f *File) unpackLimit() int64 { return min(MaxUnpacked, max(ratioFloor, f.Size*MaxRatio)) }

func (e *Entry) tooLarge() *Error {
	return e.Fail(fmt.Sprintf("unpacks to more than %d GiB, or to more than %d times its size", MaxUnpacked>>30, MaxRatio),
		"if it is genuine, unpack it or save it as CSV first")
}

// limitedReader fails a stream that declares no size once it has given too much.
type limitedReader struct {
	stream io.Reader
	entry  *Entry
	left   int64
}

func (l *limitedReader) Read(into []byte) (int, error) {
	n, err := l.stream.Read(into)
	if l.left -= int64(n); l.left < 0 {
		return n, l.entry.tooLarge()
	}
	return n, err
}

type readCloser struct {
	io.Reader
	io.Closer
}
