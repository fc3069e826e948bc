package reconcile

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// A result's JSON can be written and read an item at a time, for one that is too long for memory.

// Visitors take the items of a result's [Lists]. A list that has none is passed over.
type Visitors struct {
	Findings, Open, Cleared, SetAside func(*Finding)
	Decided                           func(*Decided)
	Waiting                           func(*Waiting)
	Unassigned, Unclaimed             func(*BankLine)
}

// member is one of the lists, under its name in JSON.
type member struct {
	name  string
	write func(*objectWriter) error
	read  func(*jsontext.Decoder) error
	pass  func() error
}

func memberOf[T any](name string, list Each[T], visit func(*T)) member {
	return member{
		name,
		func(out *objectWriter) error { return writeMember(out, name, list) },
		func(in *jsontext.Decoder) error {
			if visit == nil || in.PeekKind() == 'n' {
				return in.SkipValue()
			}
			return scanMember(in, func(item *T) bool {
				visit(item)
				return true
			})
		},
		func() error {
			if visit == nil {
				return nil
			}
			return list.note(visit)
		},
	}
}

func membersOf(l Lists, v Visitors) []member {
	return []member{
		memberOf("findings", l.Findings, v.Findings), memberOf("waiting", l.Waiting, v.Waiting), memberOf("cleared", l.Cleared, v.Cleared),
		memberOf("set_aside", l.SetAside, v.SetAside), memberOf("decided", l.Decided, v.Decided), memberOf("open", l.Open, v.Open),
		memberOf("unassigned", l.Unassigned, v.Unassigned), memberOf("unclaimed", l.Unclaimed, v.Unclaimed),
	}
}

// Visit goes through the lists, one after another.
func (l Lists) Visit(visit Visitors) error {
	for _, m := range membersOf(l, visit) {
		if err := m.pass(); err != nil {
			return err
		}
	}
	return nil
}

// Write writes the result as compact JSON, with these lists in place of its own. Those of [Result.Whole] are the usual ones.
func (r *Result) Write(w io.Writer, lists Lists) error {
	text, err := json.Marshal(r)
	var small map[string]json.RawMessage
	if err = cmp.Or(err, json.Unmarshal(text, &small)); err != nil {
		return err
	}
	buffer := bufio.NewWriterSize(w, 64<<10)
	out := &objectWriter{w: buffer, next: "{"}
	for _, m := range membersOf(lists, Visitors{}) {
		if delete(small, m.name); err == nil {
			err = m.write(out)
		}
	}
	if err != nil {
		return err
	}
	text, err = json.Marshal(small)
	return cmp.Or(err, out.write(text[1:]), buffer.Flush())
}

// ScanResult reads a result's JSON. It gives the items of its lists to the visitors, and returns the rest.
func ScanResult(r io.Reader, visit Visitors) (*Result, error) {
	members := membersOf(Lists{}, visit)
	small, err := scanObject(r, func(name string, in *jsontext.Decoder) (bool, error) {
		for _, m := range members {
			if m.name == name {
				return true, m.read(in)
			}
		}
		return false, nil
	})
	if err != nil {
		return nil, err
	}
	result := &Result{}
	return result, json.Unmarshal(small, result)
}
