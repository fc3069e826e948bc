package console

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/uploads"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/formats/books"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

func (c *Console) mappingRoutes() []route {
	return []route{
		{path: "/import/{batch}/{file}/columns", role: staff.Operate, slow: true, show: c.showMapping},
		{path: "/import/{batch}/{file}/columns", role: staff.Operate, slow: true, show: c.showMapping, act: c.keepMapping},
	}
}

type mappingPage struct {
	books.Outline
	Batch     string
	File      uploads.File
	Role      string
	BookRoles []string
	Accounts  []string // that a channel's word may mean

	content []byte
	choice  books.Choice // how the form differs from the mapping
}

// mappingOf reads a file as the form would have it read, if a form came. So a column that is chosen shows its words before anything is kept.
func (c *Console) mappingOf(v *visit) (p mappingPage, err error) {
	id, _ := strconv.ParseInt(v.request.PathValue("file"), 10, 64) // what is no number names no file
	p.Batch, p.BookRoles = v.request.PathValue("batch"), runs.BookRoles()
	if p.File, p.content, err = c.tray.Open(v, p.Batch, id); err != nil {
		return p, err
	}
	if p.Role = cmp.Or(v.Query("table"), p.File.Role); !slices.Contains(p.BookRoles, p.Role) {
		p.Role = reconcile.RoleOrders
	}
	p.Accounts = append(slices.Clone(c.Accounts), reconcile.ChannelBank, reconcile.ChannelWallet)
	if p.Outline, err = c.Runs.Outline(v, p.Role, p.File.Name, p.content); err != nil || v.sent == nil {
		return p, err
	}
	p.choice = v.choiceOfColumns(p.Role, p.Outline)
	if p.Outline, err = c.Runs.Outline(v, p.Role, p.File.Name, p.content, p.choice); err != nil {
		return p, err
	}
	p.choice.Words, p.choice.Channels = v.choiceOfWords("word", p.Words, p.Meanings), v.choiceOfWords("channel", p.Channels, p.Accounts)
	return p, nil
}

// choiceOfColumns keeps only what the person changed or settled, so that other layouts go on being recognised.
func (v *visit) choiceOfColumns(role string, o books.Outline) books.Choice {
	choice := books.Choice{Kind: books.Kind(role), Columns: map[books.Field]string{}}
	for _, f := range o.Fields {
		name := fmt.Sprint("column-", f.Field)
		column := v.sent.Get(name)
		if v.sent.Has(name) && (column != f.Column || f.Rivals != nil) && (column == "" || slices.Contains(o.Header, column)) {
			choice.Columns[f.Field] = column
		}
	}
	if unit := v.typed("unit"); unit != o.AmountUnit && (unit == "major" || unit == "minor") {
		choice.AmountUnit = unit
	}
	if channel := v.typed("usual_channel"); channel != o.Channel && refusal.CheckText("", channel, 32) == nil {
		choice.Channel = channel
	}
	return choice
}

// choiceOfWords sets the meanings that were chosen in words, and gives those that changed.
func (v *visit) choiceOfWords(prefix string, words []books.WordRead, meanings []string) map[string]string {
	changed := map[string]string{}
	for i, w := range words {
		if meaning := v.sent.Get(prefix + "-" + w.Word); meaning != w.Meaning && slices.Contains(meanings, meaning) {
			changed[w.Word], words[i].Meaning = meaning, meaning
		}
	}
	return changed
}

func (c *Console) showMapping(v *visit) error {
	p, err := c.mappingOf(v)
	if err != nil {
		return err
	}
	return v.render("mapping", v.say("Columns and words"), p)
}

func (c *Console) keepMapping(v *visit) (string, error) {
	p, err := c.mappingOf(v)
	if err != nil {
		return "", err
	} else if p.Unsettled() {
		return "", refusal.New(refusal.Invalid, "mapping_unsettled", "nothing is kept yet; choose each column and meaning that is marked as needed")
	}
	if !p.choice.IsEmpty() {
		if err := c.Runs.Choose(v, p.choice, v.Person.Name); err != nil {
			return "", err
		}
		v.tell("Your choices are kept, and later files will be read the same way.")
	}
	return batchPath(p.Batch), c.tray.Reexamine(v, p.File, p.Role, p.content)
}
