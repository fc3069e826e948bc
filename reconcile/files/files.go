// Package files reconciles from files: it opens the inputs, feeds the engine and writes the outputs.
package files

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/reconctl/reconctl/internal/base/progress"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// Job is one run. Paths that are empty are not read.
type Job struct {
	// Engine holds the days and the rules' settings. Its Books and Carry are filled in from the files.
	Engine reconcile.Options

	Orders, Items, Refunds, Stock string
	Mapping                       string
	Statements                    []string // each [ACCOUNT=]FILE_OR_FOLDER
	NoTrades                      []string // accounts
	CarryIn                       string

	Table           table.Options
	AllowUnbalanced bool
	Hash            bool      // fill in each input's SHA-256, which reads it once more
	Progress        io.Writer // gets a bar if it is a terminal
}

// Run reads the job's files and reconciles them. It leaves nothing on disk.
func Run(ctx context.Context, job Job) (_ *reconcile.Result, err error) {
	var bar *progress.Bar
	job.Table.Zone = job.Engine.Zone
	job.Table.Progress = func(bytes int64) {
		if bar != nil { // opening a file may read a little
			bar.Add(bytes)
		}
	}
	inputs, err := job.open()
	defer inputs.close()
	if err != nil {
		return nil, err
	}
	engine, carried, err := job.newEngine()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()

	size := inputs.size()
	bar = progress.Start(job.Progress, "Reconciling", size+size/4) // matching takes about a quarter as long as reading
	defer bar.Stop()
	if err := inputs.read(ctx, engine, job.Hash); err != nil {
		return nil, err
	}
	if err := inputs.checkCopies(); err != nil {
		return nil, err
	}
	warnings, err := inputs.checkBalanced(job.AllowUnbalanced)
	if err != nil {
		return nil, err
	}
	result, err := engine.Finish(ctx)
	if err != nil {
		return nil, err
	}
	result.Inputs = append(inputs.described(), carried...)
	result.Warnings = slices.Concat(result.Warnings, warnings, job.unusedRates(result), emptyScope(result))
	return result, nil
}

func (job *Job) newEngine() (_ *reconcile.Engine, carried []reconcile.Input, err error) {
	options := job.Engine
	options.Books = reconcile.Books{Orders: job.Orders != "", Items: job.Items != "", Refunds: job.Refunds != "", Stock: job.Stock != ""}
	if job.CarryIn != "" {
		var input reconcile.Input
		if options.Carry, input, err = readCarry(job.CarryIn); err != nil {
			return nil, nil, err
		}
		carried = append(carried, input)
	}
	engine, err := reconcile.New(options)
	if _, wrongDay := errors.AsType[*reconcile.CarryDayError](err); wrongDay {
		err = fmt.Errorf("%s: %w", job.CarryIn, err)
	}
	if err != nil {
		return nil, nil, err
	}
	for _, account := range job.NoTrades {
		engine.NoTrades(account, "")
	}
	return engine, carried, nil
}

func readCarry(path string) (*reconcile.Carry, reconcile.Input, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, reconcile.Input{}, fmt.Errorf("%w; on the first day, leave out --carry-in", err)
	}
	carry, err := reconcile.ReadCarry(bytes.NewReader(content))
	if err != nil {
		return nil, reconcile.Input{}, fmt.Errorf("%s: %w", path, err)
	}
	return carry, reconcile.Input{
		Role: reconcile.RoleCarry, Name: path, Rows: int64(len(carry.Orders)),
		Bytes: int64(len(content)), SHA256: fmt.Sprintf("%x", sha256.Sum256(content)),
	}, nil
}
