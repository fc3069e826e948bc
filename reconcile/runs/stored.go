package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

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

func packResult(result *reconcile.Result) ([]byte, error) {
	return pack(func(w io.Writer) error { return json.NewEncoder(w).Encode(result) })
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
