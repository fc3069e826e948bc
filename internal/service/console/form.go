package console

import (
	"crypto/rand"
	"net/url"
	"slices"
	"strings"
)

// form is one form of a page. If it is the one that was just refused, it has what was typed, and why.
type form struct {
	Name, From, Once string

	typed             url.Values
	faultField, fault string
}

// field is a labelled input.
type field struct{ ID, Name, Label, Value, Fault string }

// Form gives the page's form of that name.
func (v *visit) Form(name string) form {
	f := form{Name: name, From: v.Here(), Once: rand.Text()}
	if v.refused != nil && v.sent.Get("form") == name {
		f.typed, f.faultField, f.fault = v.sent, v.refused.Field, v.sentence(v.refused.Detail)
	}
	return f
}

// typed gives a line that a person typed, without the spaces that a paste brings.
func (v *visit) typed(name string) string { return strings.Join(strings.Fields(v.sent.Get(name)), " ") }

// Field gives an input of the form.
func (f form) Field(name, label string) field {
	return field{ID: f.Name + "-" + name, Name: name, Label: label, Value: f.typed.Get(name), Fault: f.Fault(name)}
}

// Fault says why the form was refused, if that was for the named field.
func (f form) Fault(name string) string {
	if name != f.faultField {
		return ""
	}
	return f.fault
}

// Has reports whether a box or a button was ticked when the form was refused.
func (f form) Has(name, value string) bool { return slices.Contains(f.typed[name], value) }

// Or gives the field a value, unless something was typed.
func (f field) Or(value string) field {
	if f.Value == "" {
		f.Value = value
	}
	return f
}
