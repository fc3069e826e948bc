package table

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// MaxID is the most bytes that an id or a SKU may have.
const MaxID = 254

// keptDigits is how many digits of a number a spreadsheet keeps.
const keptDigits = 15

const roundedAdvice = "its last digits are lost: use the file as it was exported, or import the column into the spreadsheet as text"

// scientific leaves out the likes of 12E345, which is an ordinary hexadecimal id.
var scientific = regexp.MustCompile(`^\d([.,]\d+[eE]\+?|[eE]\+)\d+$`)

// grouped is a number with thousands separators. Shorter ones with points or spaces are ordinary codes of goods.
var grouped = regexp.MustCompile(`^[1-9]\d{0,2}((,\d{3})+|([.'\pZ]\d{3}){4,})$`)

// ID gives a cell that must hold an id.
func (r *Rows) ID(c *Column) []byte {
	if id := r.Raw(c.Index); isPlainID(id) {
		return id
	}
	r.Filled(c)
	return r.checkID(c, r.Cell(c))
}

// OptionalID gives a cell that holds an id or nothing.
func (r *Rows) OptionalID(c *Column) []byte {
	if c.None != nil && r.saysNone(c) {
		return nil
	}
	if id := r.Raw(c.Index); len(id) == 0 || isPlainID(id) {
		return id
	}
	if id := r.Cell(c); !IsNull(id) {
		return r.checkID(c, id)
	}
	return nil
}

// isPlainID passes most ids at a glance: ASCII with no padding, and unlike anything that checkID refuses or IsNull knows.
func isPlainID(id []byte) bool {
	n := len(id)
	if n < 5 || n > MaxID || id[0] < '0' || id[0] == '=' || id[1] < '-' || id[1] == '.' || id[2] == '+' || id[n-2] == '.' || id[n-1] < '0' {
		return false
	}
	if n < 8 {
		return (binary.LittleEndian.Uint32(id)|binary.LittleEndian.Uint32(id[n-4:]))&0x80808080 == 0
	}
	seen := binary.LittleEndian.Uint64(id[n-8:])
	for ; len(id) > 8; id = id[8:] {
		seen |= binary.LittleEndian.Uint64(id)
	}
	return seen&highs == 0
}

func (r *Rows) checkID(c *Column, id []byte) []byte {
	switch {
	case isPlainID(id):
	case len(id) < 2:
		if !utf8.Valid(id) {
			r.failEncoding(c)
		}
	case len(id) > MaxID:
		r.Fail(c, fmt.Sprintf("is longer than %d bytes", MaxID), "check that this is the column of ids")
	case bytes.ContainsRune(id, utf8.RuneError):
		r.failEncoding(c)
	case id[0] == '"':
		r.Fail(c, "starts with a quote that is never closed", "remove or close the quote")
	case id[0] == '#' && (id[1] == '#' || id[len(id)-1] == '!' || string(id) == "#N/A" || string(id) == "#NAME?"):
		r.Fail(c, "is a spreadsheet's error value", "correct the formula, or use the file as it was exported")
	case len(id) > 3 && isDigit(id[0]) && scientific.Match(id):
		r.Fail(c, "is an id that a spreadsheet has rounded", roundedAdvice)
	case bytes.HasSuffix(id, []byte(".0")) && allDigits(id[:len(id)-2]):
		r.Fail(c, "is an id that was saved as a decimal number", "export the column as text")
	}
	return id
}

func (r *Rows) failEncoding(c *Column) {
	r.Fail(c, "is not readable text", "name the file's encoding, as in --encoding gbk")
}

// IsNull knows the ways in which exports write a missing value.
func IsNull(cell []byte) bool {
	switch string(cell) {
	case "", "-", "--", "—", "/", `\N`, "NULL", "null", "Null", "None", "none", "nil", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "<NA>",
		"无", "暂无", "无退款申请", "無", "暫無":
		return true
	}
	return false
}

func (r *Rows) saysNone(c *Column) bool { return slices.Contains(c.None, string(r.Cell(c))) }

// CheckIDs refuses columns of ids that a spreadsheet has rounded and then written out in full: in the
// first rows, every long number has only zeros after its fifteenth digit. It also refuses ids with thousands separators.
func (t *Table) CheckIDs(columns ...*Column) error {
	// So many zeros are a coincidence once in a million files.
	const telling = 6
	var faults []*Error
	for _, c := range columns {
		var first *Error
		zeros := 0
		for _, line := range t.sample {
			if !c.Found() || c.Index >= len(line.Cells) {
				continue
			}
			id := line.Cells[c.Index]
			if grouped.MatchString(id) {
				faults = append(faults, &Error{File: t.Name, Line: line.Number, Column: c.Name, Value: id,
					Problem: "is an id that was saved as a number, with thousands separators", Advice: "export the column as text"})
				break
			}
			if len(id) <= keptDigits || id[0] == '0' || !allDigits([]byte(id)) {
				continue
			}
			if len(strings.TrimRight(id, "0")) > keptDigits {
				zeros = 0
				break
			}
			if zeros += len(id) - keptDigits; first == nil {
				first = &Error{File: t.Name, Line: line.Number, Column: c.Name, Value: id,
					Problem: "and the ids below it have been rounded to 15 digits by a spreadsheet", Advice: roundedAdvice}
			}
		}
		if zeros >= telling {
			faults = append(faults, first)
		}
	}
	return Join(faults)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func allDigits(text []byte) bool {
	for _, c := range text {
		if !isDigit(c) {
			return false
		}
	}
	return len(text) > 0
}
