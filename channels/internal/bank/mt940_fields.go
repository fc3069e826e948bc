package bank

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/formats/table"
)

// maxFieldSize bounds a line, and a field with its continuation lines. The standard allows 390 bytes.
const maxFieldSize = 1 << 20

var (
	balanceField  = regexp.MustCompile(`^([CD]) *(\d{6}) *([A-Z]{3})? *(\d+(?:[,.]\d*)?)\s*(?:-?\}.*|-)?$`)
	movementField = regexp.MustCompile(`^(\d{6})(\d{4}| {4})?(R?[CD])[A-Z]? *(-?\d+(?:[,.]\d*)?) *[A-Z]([A-Za-z0-9 ]{3}|[A-Z0-9]{0,2}$)(.*)$`)
)

// knownTags are those that start a field. A wrapped time of day looks like a tag too.
var knownTags = strings.Fields("61 86 20 21 25 28 60 62 64 65 13 34 90 NS")

// cutTag splits the first line of a field after its tag. The tag is empty for any other line.
func cutTag(line string) (tag, rest string) {
	// Some banks put the envelope on the line of the first field.
	if _, inside, found := strings.Cut(line, "{4:"); found {
		line = inside
	}
	line, opened := strings.CutPrefix(strings.TrimLeftFunc(line, isPadding), ":")
	tag, rest, closed := strings.Cut(line, ":")
	lettered := len(tag) == 3 && tag[2] >= 'A' && tag[2] <= 'Z'
	if !opened || !closed || len(tag) != 2 && !lettered || !slices.Contains(knownTags, tag[:2]) {
		return "", ""
	}
	return tag, rest
}

// isPadding includes the control bytes around a message, and the byte-order mark of a file joined on.
func isPadding(r rune) bool { return r <= ' ' || r == '\ufeff' }

// field is a tag with its lines.
type field struct {
	tag   string
	lines []string
	line  int
}

// first gives the field's first line. What follows a balance is the envelope, if anything.
func (f field) first() string {
	return strings.TrimFunc(f.lines[0], isPadding)
}

// movement parses a :61: field, and gives the lines that remain. Some banks break it before its type is whole.
func (f field) movement() (parts, rest []string) {
	const mostBreaks = 2
	text := f.first()
	parts, rest = movementField.FindStringSubmatch(text), f.lines[1:]
	for i := 1; i < len(f.lines) && i <= mostBreaks && (parts == nil || len(parts[5]) < len("TRF") && !strings.HasSuffix(f.lines[0], " ")); i++ {
		text += strings.TrimFunc(f.lines[i], isPadding)
		if joined := movementField.FindStringSubmatch(text); joined != nil {
			parts, rest = joined, f.lines[i+1:]
		}
	}
	return parts, rest
}

// telexLineEnd stands for a line end in files that keep the form of Germany's videotex banking.
const telexLineEnd = "@@"

func scanTelexLines(data []byte, atEOF bool) (advance int, line []byte, err error) {
	end := bytes.Index(data, []byte(telexLineEnd))
	if end < 0 || bytes.IndexByte(data[:end], '\n') >= 0 {
		return bufio.ScanLines(data, atEOF)
	}
	return end + len(telexLineEnd), data[:end], nil
}

// isBody reports whether the tag can follow an opening balance in the same page.
func isBody(tag string) bool { return tag[0] == '6' || tag == "86" || tag == "NS" }

// scanFields calls use with each field, and passes over whatever precedes the first.
func scanFields(ctx context.Context, e *table.Entry, use func(field) error) error {
	text, err := e.Text()
	if err != nil {
		return err
	}
	defer text.Close() //nolint:errcheck // only read
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxFieldSize)
	if head, _ := e.Head(); bytes.Contains(head, []byte(telexLineEnd+":")) {
		lines.Split(scanTelexLines)
	}
	var current field
	size, inPage := 0, false
	for number := 1; size <= maxFieldSize && lines.Scan(); number++ {
		line := lines.Text()
		tag, rest := cutTag(line)
		if tag == "" || inPage && current.tag == "86" && !isBody(tag) {
			current.lines, size = append(current.lines, line), size+len(line)+1
			continue
		}
		if current.tag != "" {
			if err := cmp.Or(ctx.Err(), use(current)); err != nil {
				return err
			}
		}
		current, size = field{tag: tag, lines: []string{rest}, line: number}, 0
		inPage = strings.HasPrefix(current.tag, "60") || inPage && !strings.HasPrefix(current.tag, "62")
	}
	switch err := lines.Err(); {
	case size > maxFieldSize || errors.Is(err, bufio.ErrTooLong):
		return &table.Error{File: e.Name, Line: current.line, Advice: statement.Again,
			Problem: fmt.Sprintf("a field is longer than %d MiB, which none in an MT940 statement is", maxFieldSize>>20)}
	case err != nil || current.tag == "":
		return err
	}
	return use(current)
}

// parseShortDate reads YYMMDD. Banks that count 30 days to every month value interest on 30 February,
// which is taken as the month's last day.
func parseShortDate(text string) (time.Time, error) {
	if day := text[2:]; day == "0229" || day == "0230" {
		march, err := time.Parse("060102", text[:2]+"0301")
		return march.AddDate(0, 0, -1), err
	}
	return time.Parse("060102", text)
}

// parseBookingDate reads MMDD in the year that puts it nearest to the value date.
func parseBookingDate(text string, valued time.Time) (time.Time, error) {
	if text == "0229" || text == "0230" {
		march, err := statement.ParseYearless("0102", "0301", valued)
		return march.AddDate(0, 0, -1), err
	}
	return statement.ParseYearless("0102", text, valued)
}
