package books

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/reconctl/reconctl/internal/formats/table"
)

// maxDraftWords is how many distinct words of a column a draft lists.
const maxDraftWords = 40

// Draft writes a table's section of a mapping, with what is recognised filled in and the rest left to edit.
// It starts from the mapping so far, which may be nil.
func Draft(ctx context.Context, kind Kind, path string, mapping *Mapping, options table.Options) (string, error) {
	file, err := table.Open(path, options)
	if err != nil {
		return "", err
	}
	defer file.Close() //nolint:errcheck // only read
	p, err := likeliestPart(kind, file, mapping)
	if err != nil {
		return "", err
	}
	d := &draft{part: p}
	d.writeSettings(file)
	d.writeColumns()
	field, _, mapped, key := p.section.codeWords(kind)
	if field != "" {
		if err := d.writeWords(ctx, field, key, "one of "+strings.Join(meanings(kind), ", "), mapped, p.meaning); err != nil {
			return "", err
		}
	}
	if p.summed() == amount {
		err = d.writeWords(ctx, channel, "channels", "wechat, alipay, unionpay, bank, wallet, or an account's name", p.section.Channels, p.channelOf)
	}
	return d.text.String(), err
}

// likeliestPart settles for any table, since a draft is wanted most where no name is recognised.
func likeliestPart(kind Kind, file *table.File, mapping *Mapping) (*part, error) {
	section := mapping.section(kind)
	entries, err := section.entries(file)
	if err != nil {
		return nil, err
	}
	var best *part
	for _, e := range entries {
		if !e.IsText() {
			continue
		}
		t, err := e.Table(func(header table.Header) int {
			names := 0
			for _, key := range header.Keys {
				if key != "" && (key[0] < '0' || key[0] > '9') {
					names++
				}
			}
			return names - 1 + section.fieldsIn(kind, header)
		})
		if err != nil {
			return nil, err
		}
		if t == nil {
			continue
		}
		if p := newPart(kind, t, section); best == nil || p.required > best.required || p.required == best.required && fitsAnotherBetter(best, mapping) {
			best = p
		}
	}
	if best == nil {
		return nil, entries[0].NoHeader("has no row that looks like a header", "add a row that names the columns")
	}
	return best, nil
}

type draft struct {
	*part
	text strings.Builder
}

// line writes a line of TOML, with a comment that is kept to that line.
func (d *draft) line(entry, comment string) {
	if comment != "" {
		entry = strings.TrimLeft(fmt.Sprintf("%-38s # %s", entry, strings.Join(strings.Fields(strings.Map(printable, comment)), " ")), " ")
	}
	d.text.WriteString(entry + "\n")
}

func printable(r rune) rune {
	if r < ' ' || r == 0x7f {
		return ' '
	}
	return r
}

func pair(key, value string) string {
	line, _ := toml.Marshal(map[string]string{strings.ToValidUTF8(key, "?"): strings.ToValidUTF8(value, "?")}) // text always encodes
	return strings.TrimSuffix(string(line), "\n")
}

func list[Word ~string](key string, values []Word) string {
	line, _ := toml.Marshal(map[string][]Word{key: append([]Word{}, values...)}) // text always encodes
	return strings.TrimSuffix(string(line), "\n")
}

// setting writes a key, as a comment with an example unless it has a value.
func (d *draft) setting(key, value, example, comment string) {
	if value == "" {
		d.line("# "+pair(key, example), comment)
	} else {
		d.line(pair(key, value), comment)
	}
}

func (d *draft) writeSettings(file *table.File) {
	d.line("["+string(d.kind)+"]", "from "+d.table.Name)
	if len(file.Entries) > 1 {
		d.line(pair("sheet", strings.TrimPrefix(d.table.Name, file.Name+"/")), "")
	}
	if d.kind != Items {
		d.setting("time_format", d.section.TimeFormat, "dd/MM/yyyy HH:mm:ss", "if times are not recognised; or unix, unix_ms")
	}
	if len(d.section.None) > 0 {
		d.line(list("none", d.section.None), "")
	} else {
		d.line("# "+list("none", []string{"未填写"}), "further words for an empty cell")
	}
	if d.summed() != amount {
		return
	}
	unit := d.section.AmountUnit
	if d.minorThroughout() {
		unit = minorUnit
	}
	d.setting("amount_unit", unit, minorUnit, "if amounts are in fen, not yuan")
	d.setting("currency", d.section.Currency, "CNY", "of rows that name none")
	d.setting("channel", d.usualChannel(), "wechat", "of rows that name none")
	const perLine = "the figures that are each row's, to be summed; [] if all are the order's"
	switch {
	case d.section.PerLine != nil:
		d.line(list("per_line", *d.section.PerLine), perLine)
	case len(d.telling) > 0:
		d.line("# "+list("per_line", []Field{amount, prepaid, refunded}), perLine)
	}
}

// minorThroughout reports whether one amount_unit of minor would hold for every figure.
func (d *draft) minorThroughout() bool {
	return d.figure(amount).minor && !slices.ContainsFunc(figureFields, func(field Field) bool { return d.columns[field].Found() && !d.figure(field).minor })
}

func (d *draft) writeColumns() {
	d.line("\n["+string(d.kind)+".columns]", "")
	unused := slices.Clone(d.table.Header.Cells)
	for _, spec := range specs[d.kind] {
		switch c := d.columns[spec.field]; {
		case c.Found():
			comment := d.example(c.Index)
			for _, rival := range d.rivals[spec.field] {
				comment += "; CHECK: could also be " + rival.Name
			}
			d.line(pair(string(spec.field), c.Name), strings.TrimPrefix(comment, "; "))
			unused[c.Index] = ""
		case d.section.names(spec.field) && d.section.Columns[spec.field] == "":
			d.line(pair(string(spec.field), ""), "there is none")
		case d.needs(spec):
			d.line("# "+pair(string(spec.field), ""), "NEEDED: name one of the columns below")
		default:
			d.line("# "+pair(string(spec.field), ""), "optional")
		}
	}
	for i, name := range unused {
		use := "not read: "
		if slices.ContainsFunc(d.telling, func(c *table.Column) bool { return c.Index == i }) {
			use = "tells an order's rows apart: "
		}
		if name != "" {
			d.line("", strings.TrimSuffix(use+name+", "+d.example(i), ", "))
		}
	}
}

// needs reports whether the table cannot be read without a field.
func (p *part) needs(spec fieldSpec) bool {
	return spec.required && (spec.field != channel || p.usualChannel() == "" && !p.columns[account].Found())
}

// firstCell gives the first cell of a column that is not empty.
func (p *part) firstCell(index int) string {
	for _, line := range p.table.Sample() {
		if index < len(line.Cells) && line.Cells[index] != "" {
			return line.Cells[index]
		}
	}
	return ""
}

func (d *draft) example(index int) string {
	if cell := d.firstCell(index); cell != "" {
		return fmt.Sprintf("such as %.32s", cell)
	}
	return ""
}

// wordsOf lists the words of a column, and those already mapped, with their meanings. The commonest come first.
func (p *part) wordsOf(ctx context.Context, field Field, mapped map[string]string, meaning func(string) string) (words []WordRead, _ error) {
	counts := map[string]int{}
	for word := range mapped {
		counts[word] = 0
	}
	err := p.table.Scan(ctx, func(rows *table.Rows) error {
		for p.columns[field].Found() && rows.Next() {
			word := rows.Cell(p.columns[field])
			if _, seen := counts[string(word)]; seen || !p.section.isNone(string(word)) && len(counts) < maxDraftWords && p.roleOf(rows.Keep()) == "" {
				counts[string(word)]++
			}
		}
		return nil
	})
	for _, word := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }) {
		words = append(words, WordRead{word, meaning(word), counts[word]})
	}
	return words, err
}

func (d *draft) writeWords(ctx context.Context, field Field, key, choices string, mapped map[string]string, meaning func(string) string) error {
	words, err := d.wordsOf(ctx, field, mapped, meaning)
	d.line("", "")
	d.line(fmt.Sprintf("[%s.%s]", d.kind, key), choices)
	for _, w := range words {
		comment := fmt.Sprintf("rows: %d", w.Rows)
		if w.Meaning == "" && field != channel {
			comment += "; NEEDED: give its meaning"
		}
		d.line(pair(w.Word, w.Meaning), comment)
	}
	return err
}
