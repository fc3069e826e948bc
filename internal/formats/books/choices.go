package books

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/pelletier/go-toml/v2"
)

// Choice is what a person has said of one table. It amends a mapping, and leaves alone what it does not name.
type Choice struct {
	Kind       Kind              `json:"table"`
	Columns    map[Field]string  `json:"columns,omitempty"`
	Words      map[string]string `json:"words,omitempty"` // the meanings of statuses, or of the stock flow's kinds
	Channels   map[string]string `json:"channels,omitempty"`
	Channel    string            `json:"channel,omitempty"`
	AmountUnit string            `json:"amount_unit,omitempty"`
}

// IsEmpty reports whether the choice changes nothing.
func (c Choice) IsEmpty() bool {
	return len(c.Columns)+len(c.Words)+len(c.Channels) == 0 && c.Channel == "" && c.AmountUnit == ""
}

// Amend gives the text of a mapping file with some choices made in turn. The path may be empty.
func Amend(path string, choices ...Choice) (string, error) {
	m, err := LoadMapping(path)
	if err != nil || m == nil && len(choices) == 0 {
		return "", err
	} else if len(choices) == 0 {
		text, err := os.ReadFile(path)
		return string(text), err
	}
	m = cmp.Or(m, &Mapping{})
	for _, c := range choices {
		if !slices.Contains(Kinds, c.Kind) {
			return "", fmt.Errorf("the books have no table %q", c.Kind)
		}
		s := m.section(c.Kind)
		words := &s.Statuses
		if c.Kind == Stock {
			words = &s.Kinds
		}
		s.Columns, *words, s.Channels = amended(s.Columns, c.Columns), amended(*words, c.Words), amended(s.Channels, c.Channels)
		s.Channel, s.AmountUnit = cmp.Or(c.Channel, s.Channel), cmp.Or(c.AmountUnit, s.AmountUnit)
	}
	text, err := toml.Marshal(m)
	if err == nil {
		_, err = ParseMapping(cmp.Or(path, "mapping"), string(text))
	}
	return string(text), err
}

func amended[Key comparable](before, changes map[Key]string) map[Key]string {
	if before == nil {
		return maps.Clone(changes)
	}
	maps.Copy(before, changes)
	return before
}
