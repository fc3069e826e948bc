// Package files reconciles from files: it opens the inputs, feeds the engine and writes the outputs.
package files

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/reconctl/reconctl/internal/base/progress"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
	"github.com/reconctl/reconctl/reports/vouchers"
)

// Job is one run. Its fields are the flags of `reconctl reconcile`, and a path that is empty is neither read nor written.
type Job struct {
	// Engine holds the days and the rules' settings. Its Books, Carry and NoCarryOut are filled in from the files.
	Engine reconcile.Options

	// Each table may be several files, or folders of them.
	Orders, TopUps, Items, Refunds, Stock []string
	Decisions                             []string
	Numbers                               []string // for orders that a channel knows by another number than their id
	Statements                            []string // each [ACCOUNT=]FILE_OR_FOLDER
	NoTrades                              []string // accounts
	Mapping                               string

	// CarryDir keeps a carry file for each day, in place of CarryIn and CarryOut.
	CarryIn, CarryOut, CarryDir string

	Report, Findings string // where to write the workbook, and the new findings as CSV
	Matched          string // where to list every pair that agrees, as CSV
	Vouchers         string
	VoucherOptions   vouchers.Options // but for their language
	Language         reports.Language
	Company          string
	StoredValue      reports.StoredValue
	// Notes is given what the reader of the vouchers must know, once they are written.
	Notes func(notes []string)

	Encoding  string // of the books, such as gbk
	Decimal   string // "point" or "comma"
	DateOrder string // "ymd", "dmy" or "mdy"

	// StatementZones gives an account's statements a zone of their own: their days end at its midnight, and times that name no zone are in it.
	StatementZones map[string]*time.Location
	// ZoneIsDefault says that nobody chose Engine.Zone. A provider's report whose times name no zone is then refused.
	ZoneIsDefault bool

	// Cluster, if it is set, reads the files and does the matching, and is given the findings and totals as Parquet.
	Cluster Cluster

	AllowUnbalanced bool
	Hash            bool      // fill in each input's SHA-256, which reads it once more; a Report or Vouchers imply it
	Progress        io.Writer // gets a bar if it is a terminal
}

// run is a job that is under way.
type run struct {
	Job
	first, last reconcile.Day
	folder      *carryFolder // nil without a CarryDir
	bar         *progress.Bar

	matches reports.Matches

	inputs     inputs            // those that the engine is fed with
	consulted  []reconcile.Input // the carry and the decisions
	passedOver []reconcile.Input

	reader    reader
	carryFile *os.File
}

// Run reads the job's files, reconciles them and writes its outputs. After an error, no output has changed.
// With Engine.Abridge, the memory stays bounded however much is found, and the result must be closed.
func Run(ctx context.Context, job Job) (_ *reconcile.Result, err error) {
	if job.Engine.Day == 0 || job.Engine.Zone == nil {
		return nil, errors.New("a job needs Engine.Day and Engine.Zone")
	}
	r := &run{Job: job, first: job.Engine.Day, last: max(job.Engine.Day, job.Engine.LastDay)}
	r.reader = reader{encoding: job.Encoding, decimal: job.Decimal, dateOrder: job.DateOrder, zone: job.Engine.Zone}
	defer r.closeCarry()
	defer r.matches.Close() //nolint:errcheck // only a temporary file
	if err := r.openCarry(); err != nil {
		return nil, err
	}
	if err := r.checkOutputs(); err != nil {
		return nil, err
	}
	defer func() { r.inputs.close() }()
	// Every file is opened before any is read, so that the faults of all their headers are listed together.
	if err := errors.Join(r.openBooks(ctx), r.openStatements(ctx), r.readDecisions(ctx), r.readNumbers(ctx)); err != nil {
		return nil, err
	}
	result, err := r.reconcile(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.writeOutputs(ctx, result); err != nil {
		return nil, errors.Join(err, result.Close())
	}
	return result, nil
}

func (r *run) reconcile(ctx context.Context) (_ *reconcile.Result, err error) {
	if r.Matched != "" {
		r.Engine.Matched = r.matches.Add
	}
	read := func(ctx context.Context, engine *reconcile.Engine, hash bool) error {
		return r.inputs.read(ctx, r, engine, hash)
	}
	if r.Cluster != nil {
		r.Engine.Cluster, read = r.Cluster, r.readOnCluster
	}
	engine, err := reconcile.New(r.Engine)
	if r.closeCarry(); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	for _, account := range r.NoTrades {
		engine.NoTrades(account, "")
	}

	size := r.inputs.size()
	r.bar = progress.Start(r.Progress, "Reconciling", size+size/4) // matching takes about a quarter as long as reading
	defer r.bar.Stop()
	hash := r.Hash || r.Report != "" || r.Vouchers != ""
	if err := read(ctx, engine, hash); err != nil {
		return nil, err
	}
	if err := errors.Join(r.inputs.checkCopies(), r.inputs.checkMerchants(), r.inputs.checkBalanced(r.AllowUnbalanced)); err != nil {
		return nil, err
	}
	result, err := engine.Finish(ctx)
	if err != nil {
		return nil, err
	}
	result.Inputs = slices.Concat(r.inputs.described(), r.consulted, r.passedOver)
	result.Warnings = slices.Concat(result.Warnings, r.inputs.warnings(), r.unusedRates(result), emptyScope(result))
	if result.Settings = append(result.Settings, r.settings()...); hash {
		result.Run = nameOf(result)
	}
	return result, nil
}

func (r *run) withProgress() table.Options {
	return table.Options{Progress: func(bytes int64) {
		if r.bar != nil { // opening a file may read a little
			r.bar.Add(bytes)
		}
	}}
}
