package table

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// The parts of an .xlsx are read here because encoding/xml alone takes many times as long as reading the rows as CSV.

const (
	xmlWindow = 64 << 10
	// maxXMLToken bounds a tag with the text before it. It leaves room for a full row that is written as &#32; and the like.
	maxXMLToken = 8 * MaxLine
)

var (
	errWorkbookTooDeep = fmt.Errorf("is a workbook whose XML nests more than %d deep", MaxWorkbookDepth)
	errTooLong         = fmt.Errorf("is a workbook with a row or a text longer than %d MiB", MaxLine>>20)

	declaredEncoding = regexp.MustCompile(`^<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)
	namedEntities    = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}
)

// xmlReader walks the elements of a document, and holds only a window of it. It ignores the prefixes of names.
// After an error it finds no more elements.
type xmlReader struct {
	name []byte // of the element that was opened last; it lasts until the reader moves on
	err  error

	source     io.Reader
	window     []byte
	unread     []byte // the end of window
	tag        []byte // what follows the name
	selfClosed bool
	open       []byte // the names of the open elements, joined
	starts     []int  // of each name in open
}

// newXMLReader opens the document's root, which has depth 1.
func newXMLReader(part io.Reader) *xmlReader {
	buffered := bufio.NewReader(part)
	x := &xmlReader{source: buffered}
	start, _ := buffered.Peek(256) // the next read meets the same error
	if declared := declaredEncoding.FindSubmatch(start); declared != nil && !bytes.EqualFold(declared[1], []byte("utf-8")) {
		x.source, x.err = charset.NewReaderLabel(string(declared[1]), buffered)
	}
	x.child(0)
	return x
}

func (x *xmlReader) depth() int { return len(x.starts) }

func (x *xmlReader) is(name string) bool { return string(x.name) == name }

func (x *xmlReader) fail(err error) {
	if x.err == nil {
		x.err = err
	}
}

// child opens the next child of the open element at a depth. It is false once that element has closed.
func (x *xmlReader) child(parent int) bool {
	for x.err == nil && x.depth() >= parent {
		if x.step(nil) && x.depth() == parent+1 {
			return true
		}
	}
	return false
}

// leave closes the open element at a depth.
func (x *xmlReader) leave(depth int) {
	for x.err == nil && x.depth() >= depth {
		x.step(nil)
	}
}

// appendText gives the text of the element that was just opened, and closes it.
func (x *xmlReader) appendText(text []byte) []byte {
	for depth, start := x.depth(), len(text); x.err == nil && x.depth() >= depth; {
		if x.step(&text); len(text)-start > MaxLine {
			x.fail(errTooLong)
		}
	}
	return text
}

// finish reads to the end of the part, where the zip compares its checksum.
func (x *xmlReader) finish() error {
	if x.leave(1); x.err == nil {
		_, x.err = io.Copy(io.Discard, x.source)
	}
	return x.err
}

// step passes one piece of markup, and reports whether it opens an element. It appends the text before it, if asked.
func (x *xmlReader) step(text *[]byte) (opened bool) {
	if x.selfClosed {
		x.selfClosed = false
		x.pop()
		return false
	}
	before, markup := x.nextMarkup()
	if x.err != nil {
		return false
	}
	if text != nil {
		*text = x.appendUnescaped(*text, before)
	}
	inner := markup[1 : len(markup)-1]
	switch markup[1] {
	case '?':
	case '!':
		if literal, found := bytes.CutPrefix(inner, []byte("![CDATA[")); found && text != nil {
			*text = appendLines(*text, literal[:len(literal)-len("]]")])
		}
	case '/':
		if x.depth() == 0 || !bytes.Equal(bytes.TrimSpace(inner[1:]), x.open[x.starts[x.depth()-1]:]) {
			x.fail(fmt.Errorf("%.40q closes no element", markup))
			return false
		}
		x.pop()
	default:
		x.push(inner)
		return x.err == nil
	}
	return false
}

func (x *xmlReader) push(tag []byte) {
	if x.depth() == MaxWorkbookDepth {
		x.fail(errWorkbookTooDeep)
	}
	tag, x.selfClosed = bytes.CutSuffix(tag, []byte("/"))
	local, end := 0, 0
	for ; end < len(tag) && tag[end] > ' '; end++ {
		if tag[end] == ':' {
			local = end + 1
		}
	}
	x.name, x.tag = tag[local:end], tag[end:]
	x.starts, x.open = append(x.starts, len(x.open)), append(x.open, tag[:end]...)
	if len(x.open) > MaxLine {
		x.fail(errTooLong)
	}
}

func (x *xmlReader) pop() {
	last := x.depth() - 1
	x.open, x.starts = x.open[:x.starts[last]], x.starts[:last]
}

func (x *xmlReader) nextMarkup() (before, markup []byte) {
	for x.err == nil {
		if start := bytes.IndexByte(x.unread, '<'); start >= 0 {
			if end := start + markupLength(x.unread[start:]); end > start {
				before, markup, x.unread = x.unread[:start], x.unread[start:end], x.unread[end:]
				return before, markup
			}
		}
		x.slide()
	}
	return nil, nil
}

var markupWithOwnEnd = [...]struct{ start, end string }{{"<?", "?>"}, {"<!--", "-->"}, {"<![CDATA[", "]]>"}}

// markupLength gives zero if the text stops inside the markup that it starts with.
func markupLength(text []byte) int {
	if len(text) > 1 && (text[1] == '!' || text[1] == '?') {
		for _, kind := range markupWithOwnEnd {
			if rest, found := bytes.CutPrefix(text, []byte(kind.start)); found {
				if end := bytes.Index(rest, []byte(kind.end)); end >= 0 {
					return len(kind.start) + end + len(kind.end)
				}
				return 0
			}
		}
	}
	var quote byte
	for i, c := range text {
		switch {
		case c > '>':
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '>':
			return i + 1
		}
	}
	return 0
}

// slide moves the window on, and widens it if what is unread fills it.
func (x *xmlReader) slide() {
	if len(x.unread) >= maxXMLToken {
		x.fail(errTooLong)
		return
	}
	if len(x.unread) == len(x.window) {
		x.window = make([]byte, max(xmlWindow, 2*len(x.window)))
	}
	kept := copy(x.window, x.unread)
	n, err := io.ReadFull(x.source, x.window[kept:])
	switch x.unread = x.window[:kept+n]; {
	case err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		x.fail(err)
	case n == 0:
		x.fail(io.ErrUnexpectedEOF)
	}
}

// attributes gives the names and the values, still escaped, of the element that was just opened.
func (x *xmlReader) attributes() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := bytes.TrimSpace(x.tag); len(rest) > 0; {
			name, quoted, _ := bytes.Cut(rest, []byte("="))
			end := -1
			if quoted = bytes.TrimSpace(quoted); len(quoted) > 0 && (quoted[0] == '"' || quoted[0] == '\'') {
				end = bytes.IndexByte(quoted[1:], quoted[0])
			}
			if end < 0 {
				x.fail(fmt.Errorf("the attribute %.40q has no value in quotes", name))
				return
			}
			name, rest = bytes.TrimSpace(name), quoted[end+2:]
			if !bytes.HasPrefix(name, []byte("xmlns")) && !yield(name[bytes.IndexByte(name, ':')+1:], quoted[1:end+1]) {
				return
			}
		}
	}
}

// attribute gives the empty string for one that is absent.
func (x *xmlReader) attribute(wanted string) string {
	for name, value := range x.attributes() {
		if string(name) == wanted {
			return string(x.appendUnescaped(nil, value))
		}
	}
	return ""
}

func (x *xmlReader) appendUnescaped(text, escaped []byte) []byte {
	for {
		plain, rest, found := bytes.Cut(escaped, []byte("&"))
		if text = appendLines(text, plain); !found {
			return text
		}
		entity, rest, ended := bytes.Cut(rest, []byte(";"))
		character, known := entityValue(entity)
		if !ended || !known {
			x.fail(fmt.Errorf("%.20q is no character of XML", "&"+string(entity)))
			return text
		}
		text, escaped = utf8.AppendRune(text, character), rest
	}
}

func entityValue(entity []byte) (rune, bool) {
	digits, numbered := bytes.CutPrefix(entity, []byte("#"))
	if !numbered {
		character, known := namedEntities[string(entity)]
		return character, known
	}
	base := 10
	if len(digits) > 0 && digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	code, err := strconv.ParseUint(string(digits), base, 21)
	return rune(code), err == nil
}

// appendLines takes CRLF as one line end, as XML does.
func appendLines(text, lines []byte) []byte {
	if bytes.IndexByte(lines, '\r') >= 0 {
		lines = bytes.ReplaceAll(lines, []byte("\r\n"), []byte("\n"))
	}
	return append(text, lines...)
}
