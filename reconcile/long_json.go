package reconcile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Results and carries are JSON objects with a few members that may be larger than memory.

// objectWriter writes JSON in pieces, each after the punctuation that the one before it left.
type objectWriter struct {
	w    io.Writer
	next string
}

func (o *objectWriter) write(text []byte) error {
	_, err := o.w.Write(append([]byte(o.next), text...))
	o.next = ","
	return err
}

func writeMember[T any](out *objectWriter, name string, list Each[T]) error {
	out.next += `"` + name + `":[`
	err := list(func(item *T) error {
		text, err := json.Marshal(item)
		if err != nil {
			return err
		}
		return out.write(text)
	})
	out.next = strings.TrimSuffix(out.next, ",")
	return cmp.Or(err, out.write([]byte("]")))
}

var errNotAsWritten = errors.New("the JSON is not as it was written")

// scanMember gives each element of an array to take, which reports whether it is whole.
func scanMember[T any](in *jsontext.Decoder, take func(*T) bool) error {
	if opening, err := in.ReadToken(); err != nil || opening.Kind() != '[' {
		return cmp.Or(err, errNotAsWritten)
	}
	for in.PeekKind() != ']' {
		var item *T
		if value, err := in.ReadValue(); err != nil || json.Unmarshal(value, &item) != nil || item == nil || !take(item) {
			return cmp.Or(err, errNotAsWritten)
		}
	}
	_, err := in.ReadToken()
	return err
}

// scanObject reads a JSON object. It gives the members that large does not take, as an object.
func scanObject(r io.Reader, large func(name string, in *jsontext.Decoder) (taken bool, _ error)) ([]byte, error) {
	in := jsontext.NewDecoder(r, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if opening, err := in.ReadToken(); err != nil || opening.Kind() != '{' {
		return nil, cmp.Or(err, errNotAsWritten)
	}
	small := map[string]json.RawMessage{}
	for {
		token, err := in.ReadToken()
		if err != nil {
			return nil, err
		} else if token.Kind() == '}' {
			return json.Marshal(small)
		}
		name := token.String()
		taken, err := large(name, in)
		if !taken && err == nil {
			var value jsontext.Value
			value, err = in.ReadValue()
			small[name] = bytes.Clone(value)
		}
		if err != nil {
			return nil, err
		}
	}
}
