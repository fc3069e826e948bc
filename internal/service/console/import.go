package console

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/reconctl/reconctl/internal/backoffice/staff"
	"github.com/reconctl/reconctl/internal/backoffice/uploads"
	"github.com/reconctl/reconctl/internal/base/refusal"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs"
)

const (
	// uploadSlack is for what a browser wraps round the files.
	uploadSlack = 1 << 20
	// followedDays is how many of an import's days its page follows.
	followedDays = 31
)

var errNoFiles = refusal.New(refusal.Invalid, "no_files", "choose at least one file").At("files")

func (c *Console) importRoutes() []route {
	return []route{
		{path: "/import", role: staff.Operate, show: c.showImport},
		{path: "/import", role: staff.Operate, slow: true, show: c.showImport, act: c.upload},
		{path: "/import/{batch}", role: staff.Operate, show: c.showBatch},
		{path: "/import/{batch}", role: staff.Operate, slow: true, show: c.showBatch, act: c.importBatch},
		{path: "/import/{batch}/files", role: staff.Operate, slow: true, show: c.showBatch, act: c.upload},
	}
}

func batchPath(batch string) string { return Root + "/import/" + batch }

type uploadLimit struct{ Bytes, Megabytes, Files int }

// UploadLimit is the most that one upload may hold.
func (*visit) UploadLimit() uploadLimit {
	return uploadLimit{uploads.MaxBytes, uploads.MaxBytes >> 20, uploads.MaxFiles}
}

type importPage struct{ Waiting []standing }

func (c *Console) showImport(v *visit) error {
	started, err := c.Runs.List(v, 0, overviewDays)
	if err != nil {
		return err
	}
	var p importPage
	for _, status := range started {
		if day := (standing{Status: status}); len(day.Missing()) > 0 || day.Refused != "" {
			p.Waiting = append(p.Waiting, day)
		}
	}
	return v.render("import", v.say("Import"), p)
}

func (c *Console) upload(v *visit) (string, error) {
	if v.request.ContentLength > uploads.MaxBytes+uploadSlack {
		return "", uploads.ErrTooLarge
	}
	batch := v.request.PathValue("batch")
	if batch == "" {
		batch = rand.Text()
	} else if _, err := c.tray.Files(v, batch); err != nil {
		return "", err
	}
	v.request.Body = http.MaxBytesReader(v.writer, v.request.Body, uploads.MaxBytes+uploadSlack)
	parts, err := v.request.MultipartReader()
	if err != nil {
		return "", errNoFiles
	}
	for count := 0; ; {
		part, err := parts.NextPart()
		switch ended := errors.Is(err, io.EOF) && errors.Unwrap(err) == nil; { // a wrapped one means that the body was cut short
		case ended && count == 0:
			return "", errNoFiles
		case ended:
			return batchPath(batch), nil
		case err != nil:
			return "", errBadForm
		case part.FileName() == "":
			continue
		}
		// The name becomes a path in an export.
		name := cmp.Or(strings.TrimLeft(path.Base(strings.ReplaceAll(part.FileName(), `\`, "/")), "./"), "file")
		if err := refusal.CheckText("files", name, 200); err != nil {
			return "", err
		}
		if err := c.tray.Add(v, batch, v.Person.Name, name, part); errors.Is(err, io.ErrUnexpectedEOF) {
			return "", errBadForm
		} else if err != nil {
			return "", err
		}
		count++
	}
}

type batchPage struct {
	Batch       string
	Files       []uploads.File
	Pending     bool // some file is yet to be imported
	HasBooks    bool
	First, Last reconcile.Day // of the books
	Problems    []string      // each once, since all the tables of a delivery share theirs
	BookRoles   []string
	Accounts    []string
	Days        []standing // of what was imported
	Busy        bool
}

func (c *Console) showBatch(v *visit) (err error) {
	p := batchPage{Batch: v.request.PathValue("batch"), Accounts: c.Accounts}
	if p.Files, err = c.tray.Files(v, p.Batch); err != nil {
		return err
	}
	if c.OutsideBooks {
		p.BookRoles = runs.BookRoles()
	}
	if p.First, p.Last = uploads.BooksDays(p.Files); p.First == 0 {
		p.First, p.Last = v.Today()-1, v.Today()-1
	}
	var from, to reconcile.Day
	for _, f := range p.Files {
		p.Pending, p.HasBooks = p.Pending || f.Outcome == "" && (f.Role != "" || f.Problem != ""), p.HasBooks || f.IsBooks() || c.OutsideBooks && f.Role == ""
		if f.Problem != "" && !slices.Contains(p.Problems, f.Problem) {
			p.Problems = append(p.Problems, f.Problem)
		}
		if f.Outcome != "" {
			from, to = min(cmp.Or(from, f.From), f.From), max(to, f.To)
		}
	}
	if from != 0 {
		from = max(from, to-followedDays+1)
		started, err := c.Runs.List(v, to+1, int(to-from)+1)
		if err != nil {
			return err
		}
		if p.Days, err = c.standings(v, from, to, started); err != nil {
			return err
		}
		p.Busy = slices.ContainsFunc(p.Days, func(day standing) bool { return day.State == runs.Running })
	}
	return v.render("batch", v.say("Import"), p)
}

func (c *Console) importBatch(v *visit) (string, error) {
	batch := v.request.PathValue("batch")
	files, err := c.tray.Files(v, batch)
	if err != nil {
		return "", err
	}
	for i := range files {
		if err := v.confirm(&files[i]); err != nil {
			return "", err
		}
	}
	return batchPath(batch), c.tray.Import(v, files, v.Person.Name)
}

// confirm sets what the person has said of a file.
func (v *visit) confirm(f *uploads.File) (err error) {
	if role := fmt.Sprint("role-", f.ID); f.Outcome == "" && v.sent.Has(role) {
		f.Role, f.Account = v.typed(role), v.typed(fmt.Sprint("account-", f.ID))
		known := append(runs.BookRoles(), "", reconcile.RoleStatement, reconcile.RoleFunds, reconcile.RoleBank)
		if !slices.Contains(known, f.Role) || f.Account != "" && !slices.Contains(v.console.Accounts, f.Account) {
			return errBadForm
		}
	}
	switch date := v.typed(fmt.Sprint("date-", f.ID)); {
	case f.Role == "":
		f.Problem = ""
	case f.IsBooks() && v.sent.Has("first"):
		if f.From, err = parseDay("first", v.typed("first")); err == nil {
			f.To, err = parseDay("last", v.typed("last"))
		}
		if err == nil && f.To < f.From {
			err = refusal.ErrInvalidField.With("must not be before the first day").At("last")
		}
	case date != "":
		f.From, err = parseDay("date", date)
		f.To = f.From
	}
	return err
}
