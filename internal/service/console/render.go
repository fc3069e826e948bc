package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"sync"

	"github.com/reconctl/reconctl/internal/base/text"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed static
	staticFiles embed.FS
)

// A page's template defines "main". These two hold what is round it, and what pages share.
var sharedTemplates = []string{"templates/frame.html", "templates/parts.html"}

type templateKey struct {
	name     string
	language text.Language
	zone     string
}

// parsed keeps each template from its first use, so that a command that shows no page parses none.
var parsed sync.Map

func templateFor(name string, w wording) (*template.Template, error) {
	key := templateKey{name, w.language, w.zone.String()}
	if t, ok := parsed.Load(key); ok {
		return t.(*template.Template), nil
	}
	t, err := template.New("frame.html").Funcs(w.functions()).ParseFS(templateFiles, append(sharedTemplates, "templates/"+name+".html")...)
	if err == nil {
		parsed.Store(key, t)
	}
	return t, err
}

// view is what a template is given.
type view struct {
	*visit
	Title, Notice, Refusal string
	Page                   any
}

func (v *visit) render(name, title string, page any) error {
	t, err := templateFor(name, v.wording)
	if err != nil {
		return err
	}
	shown := view{visit: v, Title: title, Page: page}
	if v.request.Header.Get("Sec-Fetch-Dest") != "empty" { // what the script fetches is not seen whole
		shown.Notice = v.sessions.PopString(v, "notice")
	}
	if v.refused != nil {
		shown.Refusal = v.refusalLine()
	}
	var html bytes.Buffer // so that a failure can still be answered as one
	if err := t.Execute(&html, shown); err != nil {
		return err
	}
	v.writer.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.writer.WriteHeader(v.status)
	_, _ = html.WriteTo(v.writer) // it fails only if the browser has gone
	return nil
}

func (v *visit) refusalLine() string {
	if label, named := text.FormFields[v.refused.Field]; named && v.refused.Code == "invalid_field" {
		return label.In(v.language) + text.Colon.In(v.language) + v.language.Reword(v.refused.Detail)
	}
	return v.sentence(v.refused.Detail)
}

// staticVersion changes with any static file, so that browsers may keep them for good.
var staticVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	names, _ := fs.Glob(staticFiles, "static/*") // the pattern is valid, and embedded files can be read
	for _, name := range names {
		content, _ := staticFiles.ReadFile(name)
		hash.Write(content)
	}
	return fmt.Sprintf("%.6x", hash.Sum(nil))
})

func staticPath(name string) string { return Root + "/static/" + name + "?v=" + staticVersion() }

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeFileFS(w, r, staticFiles, "static/"+r.PathValue("file"))
}
