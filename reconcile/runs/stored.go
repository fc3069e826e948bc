package runs

import (
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/base/tempfile"
	"github.com/reconctl/reconctl/reconcile"
	"github.com/reconctl/reconctl/reconcile/runs/internal/bills"
)

// Results and carries are stored gzipped. A wrong fee rate makes a finding of every line, so they go to the database
// and come back by way of temporary files, a page at a time.
const pageBytes = 8 << 20

// packed is a result and its carry as they are stored.
type packed struct {
	result, carry *tempfile.File
	carryHash     string
}

func pack(write func(io.Writer) error) (*tempfile.File, error) {
	file, err := tempfile.New("")
	if err != nil {
		return nil, err
	}
	packer := gzip.NewWriter(file)
	return file, errors.Join(write(packer), packer.Close())
}

// packWithCarry takes the lists to store as the result's.
func packWithCarry(result *reconcile.Result, lists reconcile.Lists) (p packed, err error) {
	hash := sha256.New()
	if p.result, err = pack(func(w io.Writer) error { return result.Write(w, lists) }); err == nil {
		p.carry, err = pack(func(w io.Writer) error { return result.Carry.Write(io.MultiWriter(w, hash)) })
	}
	if p.carryHash = fmt.Sprintf("%x", hash.Sum(nil)); err != nil {
		p.close()
		return packed{}, err
	}
	return p, nil
}

func (p packed) close() { _, _ = p.result.Close(), p.carry.Close() } // they are only copies

// row is one that holds a result and a carry.
type row struct {
	table, where string
	ids          []any
}

func (p pass) row() row { return row{"runs", "id = $1", []any{p.ID}} }

func (p pass) rowOfPart(part int) row {
	return row{"run_parts", "run_id = $1 AND part = $2", []any{p.ID, part}}
}

// keep gives a statement four arguments: the result and the carry, each as its bytes or else, if it is long, as a large object.
// The statement takes them as coalesce($1, lo_get($2)).
func (p packed) keep(ctx context.Context, tx pgx.Tx, statement func(values ...any) error) error {
	var values []any
	var made []uint32
	objects := tx.LargeObjects()
	for _, file := range []*tempfile.File{p.result, p.carry} {
		size, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return err
		}
		content := io.NewSectionReader(file, 0, size)
		if size <= pageBytes {
			whole, err := io.ReadAll(content)
			if values = append(values, whole, nil); err != nil {
				return err
			}
			continue
		}
		id, err := upload(ctx, objects, content)
		if values, made = append(values, nil, id), append(made, id); err != nil {
			return err
		}
	}
	err := statement(values...)
	for i := 0; i < len(made) && err == nil; i++ {
		err = objects.Unlink(ctx, made[i])
	}
	return err
}

func upload(ctx context.Context, objects pgx.LargeObjects, content io.Reader) (uint32, error) {
	id, err := objects.Create(ctx, 0)
	if err != nil {
		return 0, err
	}
	object, err := objects.Open(ctx, id, pgx.LargeObjectModeWrite)
	if err != nil {
		return 0, err
	}
	_, err = io.CopyBuffer(object, content, make([]byte, pageBytes))
	return id, cmp.Or(err, object.Close())
}

func (p packed) keepAsPart(ctx context.Context, tx pgx.Tx, of pass, part int) error {
	return p.keep(ctx, tx, func(values ...any) error {
		_, err := tx.Exec(ctx, `INSERT INTO run_parts (result, carry, run_id, part) VALUES (coalesce($1, lo_get($2)), coalesce($3, lo_get($4)), $5, $6)`,
			append(values, of.ID, part)...)
		return err
	})
}

// pages reads a column.
type pages struct {
	fetch  func(from int64) ([]byte, error)
	read   int64
	unread []byte
	isLast bool
}

func (p *pages) Read(into []byte) (n int, err error) {
	if len(p.unread) == 0 && !p.isLast {
		if p.unread, err = p.fetch(p.read); err != nil {
			return 0, err
		}
		p.read, p.isLast = p.read+int64(len(p.unread)), int64(len(p.unread)) < pageBytes
	}
	if len(p.unread) == 0 {
		return 0, io.EOF
	}
	n = copy(into, p.unread)
	p.unread = p.unread[n:]
	return n, nil
}

func (r row) open(ctx context.Context, db bills.DB, column string) (io.Reader, error) {
	query := fmt.Sprintf("SELECT substring(%s FROM $%d::integer FOR %d) FROM %s WHERE %s", column, len(r.ids)+1, pageBytes, r.table, r.where)
	return gzip.NewReader(&pages{fetch: func(from int64) (page []byte, err error) {
		err = db.QueryRow(ctx, query, append(r.ids, from+1)...).Scan(&page)
		return page, err
	}})
}

// scan gives the items of the result's lists to the visitors, and returns the rest of it.
func (r row) scan(ctx context.Context, db bills.DB, visit reconcile.Visitors) (*reconcile.Result, error) {
	plain, err := r.open(ctx, db, "result")
	if err != nil {
		return nil, err
	}
	return reconcile.ScanResult(plain, visit)
}

// carry lasts until the context ends, since its orders stay in a temporary file.
func (r row) carry(ctx context.Context, db bills.DB, column string) (*reconcile.Carry, error) {
	plain, err := r.open(ctx, db, column)
	if err != nil {
		return nil, err
	}
	file, err := tempfile.New("")
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = file.Close() })
	size, err := io.Copy(file, plain)
	if err != nil {
		return nil, err
	}
	return reconcile.OpenCarry(io.NewSectionReader(file, 0, size))
}
