package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/reconctl/reconctl/internal/base/atomicfile"
	"github.com/reconctl/reconctl/internal/base/flat"
	"github.com/reconctl/reconctl/internal/formats/table"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reports"
)

// A Cluster reads a job's files as well as matching their rows. Its tasks must find each local file at the same path.
type Cluster interface {
	reconcile.Cluster
	// Slots says how many tasks it runs at once.
	Slots(context.Context) (int, error)
	// Read is like Run, but its tasks call [ReadShare]. They get a block for each of the buckets below count, with no stream, and
	// one for each address, with that as its stream and the file as its payload.
	Read(ctx context.Context, plan []byte, count int, addresses []string, gather func(reconcile.Block) error) error

	// List gives the files at or below an address that is no local path, such as hdfs://host/folder.
	List(ctx context.Context, address string) ([]Remote, error)
	ReadAt(ctx context.Context, address string, into []byte, offset int64) error
	// Publish puts the files of a local folder in the cluster's own, under the same names.
	Publish(ctx context.Context, folder string) error
}

// Remote is a file that only a [Cluster] can read.
type Remote struct {
	Address string
	Below   string // its path below the address that was listed; empty if that is the file's own
	Size    int64
}

const (
	leastPiece, mostPiece = 4 << 20, 256 << 20
	// mostFetched is the size of the largest remote file that a task is given. The driver reads a larger one itself.
	mostFetched = 1 << 30
)

// spreading is the driver's side of the reading.
type spreading struct {
	*run
	engine *reconcile.Engine
	pieces map[*input][]table.Piece
}

// readOnCluster is inputs.read with the rows left where they are read. It lists the same faults.
func (r *run) readOnCluster(ctx context.Context, engine *reconcile.Engine, hash bool) error {
	s := &spreading{run: r, engine: engine, pieces: map[*input][]table.Piece{}}
	if err := s.cut(ctx); err != nil {
		return err
	}
	var tasks []task
	var here inputs
	for at, in := range r.inputs {
		switch whole := (task{input: at, opening: in.opening, hash: hash}); {
		case !in.canTravel():
			here = append(here, in)
		case s.pieces[in] == nil:
			tasks = append(tasks, whole)
		default:
			for _, piece := range s.pieces[in] {
				tasks = append(tasks, task{input: at, opening: in.opening, piece: &piece})
			}
			if whole.onlyHash = true; hash {
				tasks = append(tasks, whole)
			}
		}
		in.join(engine)
	}
	done, err := s.start(ctx, tasks)
	if err != nil {
		return err
	}
	errs := make([]error, len(r.inputs))
	for at, in := range r.inputs {
		if in.canTravel() {
			errs[at] = s.finish(ctx, in, done[at])
		}
	}
	return errors.Join(append(errs, here.read(ctx, r, engine, hash))...)
}

// canTravel is false for a pipe, and for a remote file that Spark would not hand to a task.
func (in *input) canTravel() bool {
	if isRemote(in.path) {
		return in.Bytes <= mostFetched && !strings.HasPrefix(path.Base(in.path), "_") && !strings.HasPrefix(path.Base(in.path), ".")
	}
	info, err := os.Stat(in.path)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(in.path, "/dev/")
}

// cut divides the large files, and has the pieces measured so that each can number its lines.
func (s *spreading) cut(ctx context.Context) error {
	slots, err := s.Cluster.Slots(ctx)
	if err != nil {
		return err
	}
	const tasksForASlot = 4
	size := min(max(s.inputs.size()/int64(tasksForASlot*slots), leastPiece), mostPiece)
	var tasks []task
	for at, in := range s.inputs {
		if isRemote(in.path) || !in.canTravel() {
			continue
		}
		pieces, err := in.file.Pieces(size)
		if err != nil {
			return fmt.Errorf("%s: %w", in.Name, err)
		}
		for i := range len(pieces) - 1 {
			tasks = append(tasks, task{input: at, opening: in.opening, piece: &pieces[i], onlyMeasure: true})
		}
		s.pieces[in] = pieces
	}
	done, err := s.start(ctx, tasks)
	for at, outcomes := range done {
		var measures []table.Measure
		for _, o := range outcomes {
			measures = append(measures, o.measure) // one that failed is not whole, and fails again when it is read
		}
		s.pieces[s.inputs[at]] = table.Number(s.pieces[s.inputs[at]], measures)
	}
	return err
}

// start runs tasks, and gives each input the outcomes of its own, in their order.
func (s *spreading) start(ctx context.Context, tasks []task) (map[int][]*outcome, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	o := &s.Engine
	p := &readingPlan{
		engine: reconcile.Options{Day: o.Day, LastDay: o.LastDay, Zone: o.Zone, Grace: o.Grace, Books: o.Books, Memory: o.Memory, Workers: 1},
		reader: s.reader, tasks: tasks,
	}
	var addresses []string
	for i := range tasks {
		if t := &tasks[i]; isRemote(t.path) {
			addresses = append(addresses, t.path)
		} else if absolute, err := filepath.Abs(t.path); err != nil {
			return nil, err
		} else {
			p.local, t.absolute = append(p.local, i), absolute
		}
	}
	outcomes := make([]*outcome, len(tasks))
	err := s.Cluster.Read(ctx, flat.Append(nil, p), len(p.local), addresses, func(block reconcile.Block) error {
		if next := flat.Read[taskReport](block.Payload); next.outcome != nil {
			outcomes[next.task] = next.outcome
		} else {
			s.engine.TakeOver(next.handedOver, s.inputs[tasks[next.task].input].feed)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	byInput := map[int][]*outcome{}
	for i, t := range tasks {
		if outcomes[i] == nil {
			return nil, fmt.Errorf("no task told of %s; check that every executor sees the same --spark-work folder", t.path)
		}
		byInput[t.input] = append(byInput[t.input], outcomes[i])
	}
	return byInput, nil
}

// finish takes what the tasks made of a file. That of pieces is only known once their shares are put together.
func (s *spreading) finish(ctx context.Context, in *input, outcomes []*outcome) (err error) {
	found := outcomes[0].reading
	var pieces []table.PieceRead
	for _, o := range outcomes {
		if o.failure != "" {
			return errors.New(o.failure)
		}
		if in.SHA256 = cmp.Or(in.SHA256, o.sha256); o.piece != nil {
			pieces = append(pieces, *o.piece)
		}
	}
	if pieces != nil {
		if found, err = in.file.read(table.WithPieces(ctx, pieces), nil); err != nil {
			return err
		}
	} else if outcomes[0].imbalance != "" {
		found.imbalance = errors.New(outcomes[0].imbalance)
	}
	s.bar.Add(in.Bytes)
	return s.describe(in, found, s.engine)
}

// publishDays writes the findings and totals as Parquet to the cluster's folder.
func (r *run) publishDays(ctx context.Context, result *reconcile.Result) (err error) {
	folder, err := os.MkdirTemp(r.Engine.TempDir, "reconctl-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	err = reports.WriteDays(result, func(name string, fill func(io.Writer) error) error {
		local := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(local), 0o700); err != nil {
			return err
		}
		return atomicfile.Write(local, stoppable(ctx, fill))
	})
	if err != nil {
		return err
	}
	return r.Cluster.Publish(ctx, folder)
}
