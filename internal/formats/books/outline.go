package books

import (
	"context"
	"slices"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// outlineRows is how many rows an outline shows.
const outlineRows = 8

// Outline is how a table would be read. It is what a person needs in order to make a [Choice].
type Outline struct {
	Header []string
	Sample [][]string
	Fields []FieldRead

	Words    []WordRead // of the column of statuses or kinds
	Meanings []string   // that those can have

	HasMoney   bool       // the rest is only for such a table
	Channels   []WordRead // of the column of channels
	Channel    string     // of rows that name none
	AmountUnit string
}

// FieldRead says which column a field is read from.
type FieldRead struct {
	Field   Field
	Column  string // empty if there is none
	Example string
	Needed  bool     // the table cannot be read without it
	Rivals  []string // other columns that could hold it
}

// WordRead is a word of a column, and what it is taken to mean. The meaning is empty if it is not known.
type WordRead struct {
	Word, Meaning string
	Rows          int
}

// Unsettled reports whether a person must still choose a column, or the meaning of a word.
func (o Outline) Unsettled() bool {
	return slices.ContainsFunc(o.Fields, func(f FieldRead) bool { return f.Needed && f.Column == "" }) ||
		slices.ContainsFunc(o.Words, func(w WordRead) bool { return w.Meaning == "" && w.Rows > 0 })
}

// OutlineOf is [Draft] as data, for an export that is held in memory.
func OutlineOf(ctx context.Context, kind Kind, name string, content []byte, mapping *Mapping, options table.Options) (Outline, error) {
	file, err := table.FromBytes(name, content, options)
	if err != nil {
		return Outline{}, err
	}
	defer file.Close() //nolint:errcheck // only read
	p, err := likeliestPart(kind, file, mapping)
	if err != nil {
		return Outline{}, err
	}
	o, sample := Outline{Header: p.table.Header.Cells, Meanings: meanings(kind), HasMoney: p.summed() == amount}, p.table.Sample()
	for _, line := range sample[:min(len(sample), outlineRows)] {
		o.Sample = append(o.Sample, line.Cells)
	}
	for _, spec := range specs[kind] {
		read := FieldRead{Field: spec.field, Needed: p.needs(spec)}
		if c := p.columns[spec.field]; c.Found() {
			read.Column, read.Example = c.Name, p.firstCell(c.Index)
		}
		for _, rival := range p.rivals[spec.field] {
			read.Rivals = append(read.Rivals, rival.Name)
		}
		o.Fields = append(o.Fields, read)
	}
	if field, _, _, _ := p.section.codeWords(kind); field != "" {
		if o.Words, err = p.wordsOf(ctx, field, nil, p.meaning); err != nil {
			return o, err
		}
	}
	if o.HasMoney {
		if o.Channel, o.AmountUnit = p.usualChannel(), majorUnit; p.figure(amount).minor {
			o.AmountUnit = minorUnit
		}
		o.Channels, err = p.wordsOf(ctx, channel, nil, p.channelOf)
	}
	return o, err
}
