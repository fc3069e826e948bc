// Package refusal is the error for a request that broke a rule and changed nothing.
package refusal

import (
	"errors"
	"fmt"
)

// Class says what the caller can do about a refusal.
type Class int

// The classes of refusal.
const (
	Invalid     Class = iota // the request is wrong in itself
	NotFound                 // it names something that does not exist
	Conflict                 // the present state does not allow it
	Forbidden                // this caller may not do it
	TooMany                  // the caller must slow down
	Unavailable              // try again shortly
)

// Error is a refusal. Code is stable; Field names the part of the request at fault, if one is.
type Error struct {
	Class  Class
	Code   string
	Field  string
	Detail string
}

func (e *Error) Error() string {
	if e.Field != "" {
		return e.Field + ": " + e.Detail
	}
	return e.Detail
}

// Is matches any refusal with the same code.
func (e *Error) Is(target error) bool {
	other, ok := target.(*Error)
	return ok && other.Code == e.Code
}

// New makes a refusal, usually a sentinel for With and At to elaborate.
func New(class Class, code, detail string) *Error {
	return &Error{Class: class, Code: code, Detail: detail}
}

// With returns the refusal with another detail.
func (e *Error) With(format string, args ...any) *Error {
	return &Error{Class: e.Class, Code: e.Code, Field: e.Field, Detail: fmt.Sprintf(format, args...)}
}

// At returns the refusal with the field at fault.
func (e *Error) At(field string) *Error {
	return &Error{Class: e.Class, Code: e.Code, Field: field, Detail: e.Detail}
}

// Is reports whether err is a refusal.
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

// Refusals that every kind of request can meet.
var (
	ErrInvalidField    = New(Invalid, "invalid_field", "is not valid")
	ErrInvalidAmount   = New(Invalid, "invalid_amount", "is not a valid amount")
	ErrUnknownCurrency = New(Invalid, "unknown_currency", "is not an ISO 4217 currency code")
	ErrIDReused        = New(Conflict, "id_reused", "this id was already used with other content")
)
