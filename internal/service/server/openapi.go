package server

import (
	"cmp"
	"encoding"
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/internal/service/api"
)

// The parts of OpenAPI 3.1 that the API needs.
type (
	document struct {
		OpenAPI string `json:"openapi"`
		Info    struct {
			Title   string `json:"title"`
			Version string `json:"version"`
		} `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components struct {
			SecuritySchemes map[string]securityScheme `json:"securitySchemes"`
		} `json:"components"`
	}
	securityScheme struct {
		Type   string `json:"type"`
		Scheme string `json:"scheme"`
	}
	operation struct {
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security,omitempty"`
		Parameters  []documentedParameter `json:"parameters,omitempty"`
		RequestBody *body                 `json:"requestBody,omitempty"`
		Responses   map[string]*body      `json:"responses"`
	}
	documentedParameter struct {
		Name        string  `json:"name"`
		In          string  `json:"in"`
		Description string  `json:"description,omitempty"`
		Required    bool    `json:"required,omitempty"`
		Schema      *schema `json:"schema"`
	}
	body struct {
		Description string           `json:"description"`
		Content     map[string]media `json:"content,omitempty"`
	}
	media struct {
		Schema *schema `json:"schema"`
	}
	schema struct {
		Type       string             `json:"type"`
		Format     string             `json:"format,omitempty"`
		Properties map[string]*schema `json:"properties,omitempty"`
		Required   []string           `json:"required,omitempty"`
		Items      *schema            `json:"items,omitempty"`
		Values     *schema            `json:"additionalProperties,omitempty"`
	}
)

func describe(routes []route) document {
	d := document{OpenAPI: "3.1.0", Paths: map[string]map[string]operation{}}
	d.Info.Title, d.Info.Version = "reconctl", "1"
	d.Components.SecuritySchemes = map[string]securityScheme{"token": {Type: "http", Scheme: "bearer"}}
	for _, r := range routes {
		if d.Paths[r.path] == nil {
			d.Paths[r.path] = map[string]operation{}
		}
		d.Paths[r.path][strings.ToLower(r.method)] = describeRoute(r)
	}
	return d
}

func describeRoute(r route) operation {
	op := operation{Summary: r.summary, Responses: map[string]*body{
		strconv.Itoa(cmp.Or(r.status, http.StatusOK)): bodyOf("Success.", "application/json", r.response),
		"default": bodyOf("A problem, with a stable code.", "application/problem+json", reflect.TypeFor[api.Problem]()),
	}}
	if r.queued != nil {
		op.Responses[strconv.Itoa(http.StatusAccepted)] = bodyOf("Queued; poll the Location.", "application/json", r.queued)
	}
	if r.request != nil {
		op.RequestBody = bodyOf("Unknown fields are refused. Amounts are in minor units.", "application/json", r.request)
	}
	for _, role := range r.roles {
		op.Security = append(op.Security, map[string][]string{"token": {string(role)}})
	}
	for segment := range strings.SplitSeq(r.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			op.Parameters = append(op.Parameters, documentedParameter{Name: name, In: "path", Required: true, Schema: &schema{Type: "string"}})
		}
	}
	for _, p := range r.query {
		op.Parameters = append(op.Parameters, documentedParameter{Name: p.name, In: "query", Description: p.description, Schema: &schema{Type: "string"}})
	}
	return op
}

func bodyOf(description, contentType string, t reflect.Type) *body {
	if t == nil {
		return &body{Description: description}
	}
	return &body{Description: description, Content: map[string]media{contentType: {schemaOf(t)}}}
}

// schemaOf describes a type as encoding/json writes it.
func schemaOf(t reflect.Type) *schema {
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return schemaOf(t.Elem())
	case t == reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case kind == reflect.String || t.Implements(reflect.TypeFor[encoding.TextMarshaler]()):
		return &schema{Type: "string"}
	case kind == reflect.Bool:
		return &schema{Type: "boolean"}
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return &schema{Type: "integer", Format: "int64"}
	case kind == reflect.Float64:
		return &schema{Type: "number"}
	case kind == reflect.Slice || kind == reflect.Array:
		return &schema{Type: "array", Items: schemaOf(t.Elem())}
	case kind == reflect.Map:
		return &schema{Type: "object", Values: schemaOf(t.Elem())}
	case kind == reflect.Struct:
		return objectSchema(t)
	}
	panic(fmt.Sprintf("%s has no place in a JSON body", t))
}

func objectSchema(t reflect.Type) *schema {
	object := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		object.Properties[name] = schemaOf(field.Type)
		if strings.Contains(options, "string") {
			object.Properties[name] = &schema{Type: "string"}
		}
		if !strings.Contains(options, "omit") {
			object.Required = append(object.Required, name)
		}
	}
	return object
}
