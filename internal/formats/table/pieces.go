package table

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/reconctl/reconctl/internal/base/flat"
)

// A large file's rows can be read in pieces on several machines, by a reader that has one call of [Gather] and knows nothing of them.
// Each machine runs the reader as far as that call, for its own piece. Then one runs it to the end, and the call gives it
// everyone's shares without reading a row. So totals are checked, and faults listed, as if the file had been read in one place.

// Piece is some of a file's rows: a range of its bytes, or of a Parquet file's row groups.
type Piece struct {
	From, To int64
	Lines    int // between the header and From, once it has been measured
}

// Measure is what must be known of a piece before the next can be read.
type Measure struct {
	Lines int
	Whole bool // it does not end within a quoted cell
}

// PieceRead is what a reader found in a piece.
type PieceRead struct {
	shares []byte
	faults []*Error
}

// Pieces cuts the file into pieces of about so many bytes. It gives none if the file is small, or cannot be read from the middle.
func (f *File) Pieces(size int64) (pieces []Piece, _ error) {
	e := f.Entries[0]
	switch {
	case len(f.Entries) > 1 || e.Name != f.Name:
	case e.parquet != nil && e.parquet.content.Size() == f.Size:
		pieces = e.parquet.pieces(size)
	case e.whole != nil && !e.bareCR && (e.encoding == nil || e.encoding == simplifiedchinese.GB18030 || e.encoding == simplifiedchinese.GBK):
		size = max(size, 4*headSize) // the first must hold the header
		pieces = []Piece{{To: f.Size}}
		near := make([]byte, headSize)
		for at := size; at+size/2 < f.Size; at += size {
			if _, err := f.content.ReadAt(near, at); err != nil {
				return nil, err
			}
			if cut := likelyRowStart(near); cut > 0 {
				pieces[len(pieces)-1].To = at + cut
				pieces = append(pieces, Piece{From: at + cut, To: f.Size})
			}
		}
	}
	if len(pieces) < 2 {
		return nil, nil
	}
	return pieces, nil
}

// likelyRowStart gives the end of the first line that looks like a row's last, or zero. [Number] makes up for a wrong guess.
func likelyRowStart(text []byte) int64 {
	for at := bytes.IndexByte(text, '\n') + 1; at > 0; {
		length := bytes.IndexByte(text[at:], '\n') + 1
		if length == 0 {
			break
		} else if endsRow.Match(text[at : at+length]) {
			return int64(at + length)
		}
		at += length
	}
	return 0
}

// endsRow matches a line whose last quote closes a cell, or that has several cells and no quote.
var endsRow = regexp.MustCompile(`[^,\t;|]"([,\t;|][^"]*|\r?\n)$|^[^"]*[,\t;|][^"]*[,\t;|][^"]*$`)

// Number gives each piece its first line. A piece that ends within a quoted cell takes in all that follow it.
func Number(pieces []Piece, measures []Measure) []Piece {
	pieces = slices.Clone(pieces)
	for i := range len(pieces) - 1 {
		if !measures[i].Whole {
			pieces[i].To = pieces[len(pieces)-1].To
			return pieces[:i+1]
		}
		pieces[i+1].Lines = pieces[i].Lines + measures[i].Lines
	}
	return pieces
}

// division travels in the reader's context.
type division struct {
	piece   *Piece
	measure *Measure
	read    []PieceRead
}

type divisionKey struct{}

var errPieceDone = errors.New("the piece has been read")

func divisionOf(ctx context.Context) *division {
	if d, ok := ctx.Value(divisionKey{}).(*division); ok {
		return d
	}
	return &division{}
}

func (d *division) run(ctx context.Context, reader func(context.Context) error) error {
	if err := reader(context.WithValue(ctx, divisionKey{}, d)); !errors.Is(err, errPieceDone) {
		return cmp.Or(err, errors.New("the file cannot be read in pieces"))
	}
	return nil
}

// MeasurePiece runs a reader only to find its table.
func MeasurePiece(ctx context.Context, piece Piece, reader func(context.Context) error) (Measure, error) {
	d := &division{piece: &piece, measure: &Measure{}}
	err := d.run(ctx, reader)
	return *d.measure, err
}

// ReadPiece runs a reader on one piece.
func ReadPiece(ctx context.Context, piece Piece, reader func(context.Context) error) (PieceRead, error) {
	d := &division{piece: &piece, read: []PieceRead{{}}}
	err := d.run(ctx, reader)
	return d.read[0], err
}

// WithPieces gives the context in which a reader finishes a file whose pieces have all been read.
func WithPieces(ctx context.Context, read []PieceRead) context.Context {
	return context.WithValue(ctx, divisionKey{}, &division{read: read})
}

// InPiece reports whether the reader has only a piece, and so can leave the checks of the whole file to the one that finishes it.
func InPiece(ctx context.Context) bool { return divisionOf(ctx).piece != nil }

// Gather is Scan with a call of read on every core. Each call gets some of the rows, and sums them up in a share of its own,
// which package flat must be able to write. The faults that are reported do not depend on how the rows were shared.
func Gather[Share any](ctx context.Context, t *Table, read func(*Rows, *Share) error) (shares []*Share, _ error) {
	d := divisionOf(ctx)
	var faults []*Error
	switch {
	case d.measure != nil:
		return nil, cmp.Or(t.measure(ctx, d.piece, d.measure), errPieceDone)
	case d.piece == nil && d.read != nil:
		for _, piece := range d.read {
			shares, faults = append(shares, *flat.Read[[]*Share](piece.shares)...), append(faults, piece.faults...)
		}
		return shares, Join(faults)
	}
	for range t.workers() {
		shares = append(shares, new(Share))
	}
	faults, err := t.scan(ctx, d.piece, len(shares), func(worker int, rows *Rows) error { return read(rows, shares[worker]) })
	if err == nil && d.piece != nil {
		d.read[0] = PieceRead{flat.Append(nil, &shares), faults}
		return nil, errPieceDone
	}
	return shares, cmp.Or(err, Join(faults))
}

func (t *Table) measure(ctx context.Context, piece *Piece, m *Measure) error {
	if t.parquet != nil {
		*m = Measure{t.parquet.rowsIn(piece.From, piece.To), t.isColumnar()}
		return nil
	}
	text, err := t.rowsText(piece)
	if err != nil {
		return err
	}
	defer text.Close() //nolint:errcheck // only read
	source := &cutter{ctx: ctx, table: t, text: text, goesOn: true}
	for next := source.cut(nil); len(next.text) > 0; {
		next = source.cut(next.text)
	}
	*m = Measure{source.line, source.failure == nil && len(source.rest) == 0}
	return ctx.Err()
}

// rowsText gives the text below the header, or that of a piece.
func (t *Table) rowsText(piece *Piece) (text io.ReadCloser, err error) {
	e, header := t.Entry, int64(t.offset)
	if piece != nil && e.whole != nil {
		part := *e
		part.open = func() (io.ReadCloser, error) {
			return io.NopCloser(io.NewSectionReader(t.whole, piece.From, piece.To-piece.From)), nil
		}
		if e = &part; piece.From > 0 {
			part.skip, header = 0, 0
		}
	}
	if text, err = e.Text(); err != nil {
		return nil, err
	}
	if _, err := io.CopyN(io.Discard, text, header); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.Join(err, text.Close())
	}
	return text, nil
}
