package reconcile

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
)

// A carry file is JSON, one value a line: the header, each order, and the checksum of those lines.

const carryFormat = "reconctl-carry"

type carryHeader struct {
	Format string `json:"format"`
	*Carry
}

type carryLine struct {
	CarriedOrder
	SHA256 string `json:"sha256"`
}

var (
	errNoCarry      = errors.New("this is not a carry file; give the file that the day before wrote")
	errDamagedCarry = errors.New("the carry file is cut short or was changed; run the day before again")
)

// Write writes the carry as a file. The same carry gives the same bytes.
func (c *Carry) Write(w io.Writer) error {
	out, sum := bufio.NewWriter(w), sha256.New()
	lines := json.NewEncoder(io.MultiWriter(out, sum))
	if err := lines.Encode(carryHeader{carryFormat, c}); err != nil {
		return err
	}
	for _, order := range c.Orders {
		if err := lines.Encode(order); err != nil {
			return err
		}
	}
	if _, err := out.WriteString(`{"sha256":"` + hex.EncodeToString(sum.Sum(nil)) + "\"}\n"); err != nil {
		return err
	}
	return out.Flush()
}

// ReadCarry reads what [Carry.Write] wrote. Its line ends may have changed on the way.
func ReadCarry(r io.Reader) (*Carry, error) {
	in, sum := bufio.NewReader(r), sha256.New()
	opening := `{"format":"` + carryFormat + `"`
	if start, err := in.Peek(len(opening)); string(start) != opening {
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		return nil, errNoCarry
	}
	var carry *Carry
	for {
		text, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		text = bytes.TrimRight(text, "\r\n")
		var line carryLine
		switch {
		case carry == nil:
			if carry, err = readCarryHeader(text); err != nil {
				return nil, err
			}
		case json.Unmarshal(text, &line) != nil:
			return nil, errDamagedCarry
		case line.SHA256 == "":
			carry.Orders = append(carry.Orders, line.CarriedOrder)
		case line.SHA256 == hex.EncodeToString(sum.Sum(nil)):
			return carry, nil
		default:
			return nil, errDamagedCarry
		}
		sum.Write(append(text, '\n'))
	}
}

func readCarryHeader(text []byte) (*Carry, error) {
	carry := &Carry{}
	err := json.Unmarshal(text, carry)
	if carry.Version == 0 || carry.Version <= CarryVersion && err != nil {
		return nil, errDamagedCarry
	}
	return carry, checkCarryVersion(carry.Version)
}
