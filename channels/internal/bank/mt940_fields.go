package bank

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/internal/statement"
	"github.com/reconctl/reconctl/internal/table"
)

// maxFieldSize bounds a line, and a field with its continuation lines. The standard allows 390 bytes.
const maxFieldSize = 1 << 20

var (
	// Only known tags start a field, since a wrapped time of day looks like a tag too. Some banks put
	// the envelope on the line of the first field.
	tagStart = regexp.MustCompile(`^(?:.*\{4:)?[\s\x00-\x1f\x{feff}]*:(2[0158][A-Z]?|6[01245][A-Z]?|86|13D?|34F|90[CD]|NS):`)

	balanceField  = regexp.MustCompile(`^([CD]) *(\d{6}) *([A-Z]{3}) *(\d+(?:[,.]\d*)?)\s*(?:-?\}.*|-)?$`)
	movementField = regexp.MustCompile(`^(\d{6})(\d{4}| {4})?(R?[CD])[A-Z]? *(\d+(?:[,.]\d*)?) *[A-Z](?:[A-Za-z0-9 ]{3}(.*)|[A-Z0-9]{0,2})$`)
)

// field is a tag with its lines.
type field struct {
	tag   string
	lines []string
	line  int
}

// first gives the field's first line. What follows a balance is the envelope, if anything.
func (f field) first() string {
	return strings.TrimFunc(f.lines[0], func(r rune) bool { return r <= ' ' })
}

// isHeader reports whether the tag belongs before the opening balance.
func isHeader(tag string) bool { return tag[0] == '2' || tag[0] == '1' || tag[0] == '3' }

// scanFields calls use with each field, and passes over whatever precedes the first.
func scanFields(ctx context.Context, e *table.Entry, use func(field) error) error {
	text, err := e.Text()
	if err != nil {
		return err
	}
	defer text.Close() //nolint:errcheck // only read
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxFieldSize)
	var current field
	size, inPage := 0, false
	for number := 1; size <= maxFieldSize && lines.Scan(); number++ {
		line := lines.Text()
		tag := tagStart.FindStringSubmatch(line)
		if tag == nil || inPage && current.tag == "86" && isHeader(tag[1]) {
			current.lines, size = append(current.lines, line), size+len(line)+1
			continue
		}
		if current.tag != "" {
			if err := cmp.Or(ctx.Err(), use(current)); err != nil {
				return err
			}
		}
		current, size = field{tag: tag[1], lines: []string{line[len(tag[0]):]}, line: number}, 0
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
