package books

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// maxMapping is the most bytes that a mapping file may have.
const maxMapping = 1 << 20

// Mapping says what the usual names and words do not.
type Mapping struct {
	Orders  Section `toml:"orders,omitempty"`
	TopUps  Section `toml:"top_ups,omitempty"`
	Items   Section `toml:"items,omitempty"`
	Refunds Section `toml:"refunds,omitempty"`
	Stock   Section `toml:"stock,omitempty"`
}

// Section is the mapping of one table. Every key is optional.
type Section struct {
	Sheet      string `toml:"sheet,omitempty"`       // or member of an archive
	AmountUnit string `toml:"amount_unit,omitempty"` // major or minor
	TimeFormat string `toml:"time_format,omitempty"`
	Currency   string `toml:"currency,omitempty"` // of rows that name none
	Channel    string `toml:"channel,omitempty"`  // of rows that name none

	None    []string `toml:"none,omitempty"` // further words for an empty cell
	PerLine *[]Field `toml:"per_line"`       // the figures that are each row's; nil leaves it to the rows to show

	Columns map[Field]string `toml:"columns,omitempty"` // a field's header; empty for "there is none"
	// Each of these gives the meaning of a word in the file.
	Statuses map[string]string `toml:"statuses,omitempty"`
	Kinds    map[string]string `toml:"kinds,omitempty"`
	Channels map[string]string `toml:"channels,omitempty"`

	layout string
}

const (
	majorUnit = "major"
	minorUnit = "minor"
)

// LoadMapping reads a mapping file. An empty path gives nil, which is a valid mapping.
func LoadMapping(path string) (*Mapping, error) {
	if path == "" {
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	content, err := io.ReadAll(io.LimitReader(file, maxMapping+1))
	if err != nil {
		return nil, err
	}
	return ParseMapping(path, string(content))
}

// ParseMapping reads a mapping from its text. The name is used in messages.
func ParseMapping(name, content string) (*Mapping, error) {
	if len(content) > maxMapping {
		return nil, &table.Error{File: name, Problem: "is larger than 1 MiB", Advice: "check that it is the mapping"}
	}
	var m Mapping
	err := toml.NewDecoder(strings.NewReader(strings.TrimPrefix(content, "\ufeff"))).DisallowUnknownFields().Decode(&m)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return nil, &table.Error{File: name, Line: line, Value: strings.Join(unknown.Errors[0].Key(), "."), Problem: "is not a key of a mapping",
			Advice: "each of [orders], [top_ups], [items], [refunds] and [stock] takes sheet, amount_unit, time_format, currency, channel, none, per_line, columns, statuses, kinds and channels"}
	}
	if err != nil {
		fault := &table.Error{File: name, Problem: err.Error(), Advice: "a mapping is TOML in UTF-8, with quotes around Chinese keys"}
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			fault.Line, _ = located.Position()
		}
		return nil, fault
	}
	var faults []*table.Error
	for _, kind := range Kinds {
		for _, problem := range m.section(kind).check(kind) {
			faults = append(faults, &table.Error{File: name, Problem: fmt.Sprintf("[%s]: %s", kind, problem)})
		}
	}
	if err := table.Join(faults); err != nil {
		return nil, err
	}
	return &m, nil
}

func (m *Mapping) section(kind Kind) *Section {
	if m == nil {
		return &Section{}
	}
	return map[Kind]*Section{Orders: &m.Orders, TopUps: &m.TopUps, Items: &m.Items, Refunds: &m.Refunds, Stock: &m.Stock}[kind]
}

// check lists what is wrong with the section, and prepares it for use.
func (s *Section) check(kind Kind) (problems []string) {
	complain := func(format string, args ...any) { problems = append(problems, fmt.Sprintf(format, args...)) }
	var err error
	if s.layout, err = table.ParseLayout(s.TimeFormat); err != nil {
		complain("%v", err)
	}
	if s.AmountUnit != "" && s.AmountUnit != majorUnit && s.AmountUnit != minorUnit {
		complain("amount_unit is %q; use major (yuan) or minor (fen)", s.AmountUnit)
	}
	if s.Currency != "" && unitOf(s.Currency).Currency == "" {
		complain("currency is %q; use an ISO code such as CNY", s.Currency)
	}
	if s.PerLine != nil {
		if !kind.holdsOrders() {
			complain("per_line belongs under [orders] or [top_ups]")
		}
		for _, field := range *s.PerLine {
			if field != amount && field != prepaid && field != refunded {
				complain("per_line has %q; it takes amount, prepaid and refunded", field)
			}
		}
	}
	var fields []string
	for _, spec := range specs[kind] {
		fields = append(fields, string(spec.field))
	}
	for _, field := range slices.Sorted(maps.Keys(s.Columns)) {
		// The books may have created_at, but nothing reads it.
		if !slices.Contains(fields, string(field)) && field != "created_at" {
			complain("columns has %q; the fields are %s", field, strings.Join(fields, ", "))
		}
	}
	_, _, mapped, key := s.codeWords(kind)
	if len(mapped) < len(s.Statuses)+len(s.Kinds) {
		complain("statuses belong under [orders], [top_ups] and [refunds], and kinds under [stock]")
	}
	names := meanings(kind)
	for _, word := range slices.Sorted(maps.Keys(mapped)) {
		if mapped[word] = strings.ToUpper(mapped[word]); mapped[word] != "" && !slices.Contains(names, mapped[word]) {
			complain("%s gives %q the meaning %q; use one of %s", key, word, mapped[word], strings.Join(names, ", "))
		}
	}
	return problems
}

// codeWords gives a table's column of statuses or kinds, its usual words, the section's, and their key in a mapping.
func (s *Section) codeWords(kind Kind) (field Field, usual vocabulary, mapped map[string]string, key string) {
	switch kind {
	case Orders, TopUps:
		return status, orderStatuses, s.Statuses, "statuses"
	case Refunds:
		return status, refundStatuses, s.Statuses, "statuses"
	case Stock:
		return flowKind, flowKinds, s.Kinds, "kinds"
	}
	return "", nil, nil, ""
}

// candidates gives the positions of the columns that could hold a field.
func (s *Section) candidates(spec fieldSpec, header table.Header) []int {
	name, mapped := s.Columns[spec.field]
	if !mapped {
		return slices.DeleteFunc(spec.candidates(header), func(i int) bool { return s.claims(header.Keys[i]) })
	}
	var found []int
	exact, key := slices.Contains(header.Cells, name), table.Key(name)
	for i, cell := range header.Cells {
		if name != "" && (cell == name || !exact && key != "" && header.Keys[i] == key) {
			found = append(found, i)
		}
	}
	return found
}

// names reports whether the section says where a field is, or that there is none.
func (s *Section) names(field Field) bool {
	_, named := s.Columns[field]
	return named
}

func (s *Section) isNone(word string) bool {
	return table.IsNull([]byte(word)) || slices.Contains(s.None, word)
}

// claims reports whether the section gives a column to some field, so that it is no other's synonym.
func (s *Section) claims(key string) bool {
	for _, name := range s.Columns {
		if name != "" && table.Key(name) == key {
			return true
		}
	}
	return false
}

func (s *Section) fieldsIn(kind Kind, header table.Header) int {
	count := 0
	for _, spec := range specs[kind] {
		if len(s.candidates(spec, header)) > 0 {
			count++
		}
	}
	return count
}

// entries gives the sheet that the section names, or else all that the file holds.
func (s *Section) entries(file *table.File) ([]*table.Entry, error) {
	if s.Sheet == "" || file.Entries[0].Name == file.Name {
		return file.Entries, nil
	}
	var names []string
	for _, e := range file.Entries {
		if strings.HasSuffix(e.Name, "/"+s.Sheet) {
			return []*table.Entry{e}, nil
		}
		names = append(names, strings.TrimPrefix(e.Name, file.Name+"/"))
	}
	return nil, &table.Error{File: file.Name, Problem: fmt.Sprintf("has no sheet %q", s.Sheet), Advice: "in the mapping, name one of " + strings.Join(names, ", ")}
}
