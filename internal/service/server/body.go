package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/internal/service/api"
)

const (
	// maxBodyBytes is several times the largest order.
	maxBodyBytes = 64 << 10
	// maxDepth and maxFields are more than any body needs.
	maxDepth, maxFields = 8, 32
)

var (
	errMalformed    = refusal.New(refusal.Invalid, "malformed_json", "the body is not valid JSON")
	errUnknownField = refusal.New(refusal.Invalid, "unknown_field", "is not a field of this request")
)

func readBody(c *call, limit int64) ([]byte, error) {
	if c.request.ContentLength <= limit {
		body := bytes.NewBuffer(make([]byte, 0, max(c.request.ContentLength, 0)+bytes.MinRead))
		_, err := body.ReadFrom(http.MaxBytesReader(c.ResponseWriter, c.request.Body, limit))
		if err == nil {
			return body.Bytes(), nil
		}
		if _, ok := errors.AsType[*http.MaxBytesError](err); !ok {
			return nil, &api.Problem{Status: http.StatusBadRequest, Code: "incomplete_body", Detail: "the body did not arrive whole and in time"}
		}
	}
	return nil, &api.Problem{Status: http.StatusRequestEntityTooLarge, Code: "body_too_large", Detail: fmt.Sprintf("the body may be at most %d bytes", limit)}
}

func readJSON[In any](c *call, in *In) error {
	body, err := readBody(c, maxBodyBytes)
	if err != nil {
		return err
	}
	return decodeJSON(body, in)
}

// decodeJSON takes an empty body for a request that has no fields, and refuses any field in it.
func decodeJSON[In any](body []byte, in *In) error {
	if reflect.TypeFor[In]() == reflect.TypeFor[api.None]() && len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	if !utf8.Valid(body) {
		return errMalformed.With("the body is not UTF-8")
	}
	if err := checkShape(body); err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(in); err != nil {
		return explainJSON(err)
	}
	if len(bytes.TrimSpace(body[decoder.InputOffset():])) > 0 {
		return errMalformed.With("the body goes on after its JSON object")
	}
	return nil
}

// checkShape refuses deep nesting, and a field given twice, of which the decoder would silently take the last.
func checkShape(body []byte) error {
	var names [][]byte    // of the objects that are open
	var text []byte       // the last string
	firstName := []int{0} // for each open bracket, where its names start
	for i := 0; i < len(body); i++ {
		switch body[i] {
		case '"':
			start := i + 1
			for i++; i < len(body) && body[i] != '"'; i++ {
				if body[i] == '\\' {
					i++
				}
			}
			text = body[start:min(i, len(body))]
		case ':':
			siblings := names[firstName[len(firstName)-1]:]
			if len(siblings) > maxFields {
				return errMalformed.With("an object has more than %d fields", maxFields)
			}
			for _, name := range siblings {
				if bytes.EqualFold(name, text) {
					return refusal.ErrInvalidField.With("is given twice").At(string(text))
				}
			}
			names = append(names, text)
		case '{', '[':
			if firstName = append(firstName, len(names)); len(firstName)-1 > maxDepth {
				return errMalformed.With("the body is nested more than %d deep", maxDepth)
			}
		case '}', ']':
			if last := len(firstName) - 1; last > 0 {
				names, firstName = names[:firstName[last]], firstName[:last]
			}
		}
	}
	return nil
}

func explainJSON(err error) error {
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		switch {
		case mismatch.Field == "":
			return errMalformed.With("the body must be a JSON object")
		case mismatch.Field == "amount":
			return refusal.ErrInvalidAmount.With("must be a whole number of minor units from 1 to %d", refusal.MaxAmount).At("amount")
		case mismatch.Type.Kind() == reflect.Int64:
			return refusal.ErrInvalidField.With("must be a whole number that fits 64 bits").At(mismatch.Field)
		}
		return refusal.ErrInvalidField.With("must be a JSON %s", schemaOf(mismatch.Type).Type).At(mismatch.Field)
	}
	if bad, ok := errors.AsType[*time.ParseError](err); ok {
		return refusal.ErrInvalidField.With("%.40q is not an RFC 3339 time such as 2026-03-14T20:00:00+08:00", bad.Value)
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		field, _ := strconv.Unquote(quoted)
		return errUnknownField.At(field)
	}
	return errMalformed.With("the body is not valid JSON: %v", err)
}
