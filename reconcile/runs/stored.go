package runs

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/gzip"

	"github.com/reconctl/reconctl/reconcile"
)

// Results and carries are stored gzipped. A wrong fee rate makes a finding of every line, and as plain text
// a large day's would pass what PostgreSQL holds in one value.

func pack(write func(io.Writer) error) ([]byte, error) {
	var content bytes.Buffer
	packer := gzip.NewWriter(&content)
	err := errors.Join(write(packer), packer.Close())
	return content.Bytes(), err
}

// packed is a result and its carry as they are stored.
type packed struct {
	result, carry []byte
	carryHash     string
}

func packWithCarry(result *reconcile.Result) (p packed, err error) {
	if p.result, err = pack(func(w io.Writer) error { return json.NewEncoder(w).Encode(result) }); err != nil {
		return p, err
	}
	hash := sha256.New()
	p.carry, err = pack(func(w io.Writer) error { return result.Carry.Write(io.MultiWriter(w, hash)) })
	p.carryHash = fmt.Sprintf("%x", hash.Sum(nil))
	return p, err
}

func (p packed) keepAsPart(ctx context.Context, tx pgx.Tx, of pass, part int) error {
	_, err := tx.Exec(ctx, `INSERT INTO run_parts (run_id, part, result, carry) VALUES ($1, $2, $3, $4)`, of.ID, part, p.result, p.carry)
	return err
}

func unpackResult(content []byte) (result *reconcile.Result, _ error) {
	plain, err := gzip.NewReader(bytes.NewReader(content))
	if err == nil {
		err = json.NewDecoder(plain).Decode(&result)
	}
	return result, err
}

func unpackCarry(content []byte) (*reconcile.Carry, error) {
	plain, err := gzip.NewReader(bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	return reconcile.ReadCarry(plain)
}
