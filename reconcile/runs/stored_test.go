package runs

import (
	"bytes"
	"io"
	"math/rand/v2"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
)

func TestAValueOfSeveralPagesIsStoredWhole(t *testing.T) {
	ctx, pool, content := t.Context(), pgtest.Pool(t), make([]byte, pageBytes+pageBytes/8)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	file, err := pack(func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	defer packed{result: file}.close()
	stored := row{"kept", "id = $1", []any{7}}
	err = pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
		if _, err := tx.Exec(ctx, `CREATE TABLE kept (id integer, result bytea, carry bytea)`); err != nil {
			return err
		}
		return packed{result: file, carry: file}.keep(ctx, tx, func(values ...any) error {
			_, err := tx.Exec(ctx, `INSERT INTO kept VALUES (7, coalesce($1, lo_get($2)), coalesce($3, lo_get($4)))`, values...)
			return err
		})
	})
	var plain io.Reader
	if err == nil {
		plain, err = stored.open(ctx, pool, "result")
	}
	if err != nil {
		t.Fatal(err)
	}
	if got, err := io.ReadAll(plain); err != nil || !bytes.Equal(got, content) {
		t.Errorf("%d of %d bytes came back: %v", len(got), len(content), err)
	}
	var objects int
	if err := pool.QueryRow(ctx, `SELECT count(*) FROM pg_largeobject_metadata`).Scan(&objects); err != nil || objects != 0 {
		t.Errorf("%d large objects are left: %v", objects, err)
	}
}
