package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"

	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
)

// readingPlan is what every task of one call of [Cluster.Read] is given.
type readingPlan struct {
	engine reconcile.Options
	reader reader
	tasks  []task
	local  []int // the task of each bucket
}

// task reads a file, or a piece of one.
type task struct {
	input int
	opening
	absolute string // its path, if it is local
	piece    *table.Piece

	hash, onlyHash, onlyMeasure bool
}

// taskReport is a block for the driver: something that the task's engine handed over or, in its last, the outcome.
type taskReport struct {
	task       int
	handedOver []byte
	outcome    *outcome
}

// outcome holds a fault in the file as its words. That is no failure of the task, and trying again would not mend it.
type outcome struct {
	reading            *reading
	piece              *table.PieceRead
	measure            table.Measure
	sha256             string
	failure, imbalance string
}

// ReadShare is one task of [Cluster.Read]. It reads all of its blocks before it emits any.
func ReadShare(ctx context.Context, plan []byte, blocks iter.Seq2[reconcile.Block, error], emit func(reconcile.Block) error) error {
	p := flat.Read[readingPlan](plan)
	contents := map[int][]byte{} // by task
	for block, err := range blocks {
		if err != nil {
			return err
		}
		for at := range p.tasks {
			if block.Stream == "" && at == p.local[block.Bucket] || block.Stream == p.tasks[at].path {
				contents[at] = block.Payload
			}
		}
	}
	for at, content := range contents {
		report := func(next taskReport) error {
			next.task = at
			return emit(reconcile.Block{Stream: reconcile.ToDriver, Payload: flat.Append(nil, &next)})
		}
		done, err := p.run(ctx, &p.tasks[at], content, func(block reconcile.Block) error {
			if block.Stream == reconcile.ToDriver {
				return report(taskReport{handedOver: block.Payload})
			}
			return emit(block)
		})
		if err == nil {
			err = report(taskReport{outcome: done})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *readingPlan) run(ctx context.Context, t *task, fetched []byte, emit func(reconcile.Block) error) (_ *outcome, err error) {
	content := io.NewSectionReader(bytes.NewReader(fetched), 0, int64(len(fetched)))
	if t.absolute != "" {
		file, err := os.Open(t.absolute)
		if err != nil {
			return nil, fmt.Errorf("%w; every executor needs the file at that path, or else give an address that Spark reads, such as hdfs://", err)
		}
		defer file.Close() //nolint:errcheck // only read
		size, _ := file.Seek(0, io.SeekEnd)
		content = io.NewSectionReader(file, 0, size)
	}
	if content.Size() != t.size {
		return nil, fmt.Errorf("%s has %d bytes here and %d on an executor; wait until it is written, and run again", t.path, t.size, content.Size())
	}
	engine, err := reconcile.New(p.engine)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	done := &outcome{}
	fault := p.read(ctx, t, content, engine, done)
	if _, isFault := errors.AsType[*table.Error](fault); isFault || errors.As(fault, new(*reconcile.InputError)) {
		return &outcome{failure: fault.Error()}, nil
	} else if fault != nil || t.onlyHash || t.onlyMeasure {
		return done, fault
	}
	return done, engine.HandOver(ctx, emit)
}

func (p *readingPlan) read(ctx context.Context, t *task, content *io.SectionReader, engine *reconcile.Engine, done *outcome) (err error) {
	in := &input{opening: t.opening}
	if in.file, err = p.reader.open(&t.opening, content, table.Options{Workers: 1}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.file.Close()) }()
	in.join(engine)
	read := func(ctx context.Context) (err error) {
		done.reading, err = in.file.read(ctx, p.reader.deliverer(in, engine))
		return err
	}
	switch {
	case t.onlyHash:
	case t.onlyMeasure:
		done.measure, err = table.MeasurePiece(ctx, *t.piece, read)
	case t.piece != nil:
		done.piece = &table.PieceRead{}
		*done.piece, err = table.ReadPiece(ctx, *t.piece, read)
	default:
		if err = read(ctx); err == nil && done.reading.imbalance != nil {
			done.imbalance = done.reading.imbalance.Error()
		}
	}
	if err == nil && t.hash {
		done.sha256, err = in.file.SHA256()
	}
	return err
}
