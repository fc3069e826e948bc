package reconcile

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A carry file is JSON, one value a line: the header, each order, and the checksum of those lines.
const (
	carryFormat   = "reconctl-carry"
	carryOpening  = `{"format":"` + carryFormat + `"`
	checksumStart = `{"sha256":`
)

type carryHeader struct {
	Format string `json:"format"`
	*Carry
}

var (
	errNoCarry      = errors.New("this is not a carry file; give the file that the day before wrote")
	errDamagedCarry = errors.New("the carry file is cut short or was changed; run the day before again")
)

// Write writes the carry as a file. The same carry gives the same bytes.
func (c *Carry) Write(w io.Writer) error {
	sum := sha256.New()
	out := bufio.NewWriterSize(io.MultiWriter(w, sum), 64<<10) // it keeps its first error for Flush
	header, err := json.Marshal(carryHeader{carryFormat, c})
	if err != nil {
		return err
	}
	_, _ = out.Write(header[:len(header)-1])
	if c.rest != nil && c.rest.settlement != nil {
		_, _ = out.WriteString(`,"settlement":`)
		err = c.rest.settlement(out)
	}
	_, _ = out.WriteString("}\n")
	if err := cmp.Or(err, c.EachOrder(func(order *CarriedOrder) error { return order.writeLine(out) }), out.Flush()); err != nil {
		return err
	}
	_, err = io.WriteString(w, checksumLine(sum)+"\n")
	return err
}

// writeLine leaves to the encoder only what it would escape or compact, since it would parse every state again.
func (o *CarriedOrder) writeLine(out *bufio.Writer) error {
	line := append(append(out.AvailableBuffer(), `{"order_id":"`...), o.OrderID...)
	line = append(append(append(line, `","state":`...), o.State...), "}\n"...)
	isOdd := func(c byte) bool { return c <= ' ' || c > '~' || c == '<' || c == '>' || c == '&' || c == '\\' }
	if len(o.State) == 0 || strings.Contains(o.OrderID, `"`) || slices.ContainsFunc(line[:len(line)-1], isOdd) {
		return json.NewEncoder(out).Encode(o)
	}
	_, err := out.Write(line)
	return err
}

func checksumLine(sum hash.Hash) string { return fmt.Sprintf(`%s"%x"}`, checksumStart, sum.Sum(nil)) }

// ReadCarry reads what [Carry.Write] wrote. Its line ends may have changed on the way.
func ReadCarry(r io.Reader) (*Carry, error) {
	in := bufio.NewReader(r)
	if err := checkOpening(in); err != nil {
		return nil, err
	}
	content, err := io.ReadAll(in)
	if err != nil {
		return nil, err
	}
	carry, err := OpenCarry(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))))
	if err == nil {
		err = carry.load()
	}
	if err != nil {
		return nil, err
	}
	return carry, nil
}

// OpenCarry is [ReadCarry] in little memory: Orders and Settlement stay in the file, which must be open until [New] has returned.
func OpenCarry(file *io.SectionReader) (*Carry, error) {
	section := func(from, to int64) io.Reader { return io.NewSectionReader(file, from, to-from) }
	if err := checkOpening(bufio.NewReader(section(0, file.Size()))); err != nil {
		return nil, err
	}
	carry := &Carry{rest: &carryRest{}}
	header, err := scanObject(section(0, file.Size()), func(name string, in *jsontext.Decoder) (bool, error) {
		if name != "settlement" {
			return false, nil
		}
		start, err := in.InputOffset()+int64(len(":")), in.SkipValue()
		end := in.InputOffset()
		carry.rest.settlement = func(w io.Writer) error {
			_, err := io.Copy(w, section(start, end))
			return err
		}
		return true, err
	})
	if err = cmp.Or(err, json.Unmarshal(header, carry)); carry.Version == 0 || carry.Version <= CarryVersion && err != nil {
		return nil, errDamagedCarry
	}
	if err := checkCarryVersion(carry.Version); err != nil {
		return nil, err
	}
	orders, err := checkLines(section(0, file.Size()))
	if err != nil {
		return nil, err
	}
	carry.rest.count, carry.rest.orders = orders.count, func(visit func(*CarriedOrder) error) error {
		in := bufio.NewReaderSize(section(orders.from, orders.to), 64<<10)
		for range orders.count {
			line, err := in.ReadBytes('\n')
			var order CarriedOrder
			if err == nil && json.Unmarshal(line, &order) != nil {
				err = errDamagedCarry
			}
			if err == nil {
				err = visit(&order)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return carry, nil
}

func checkOpening(in *bufio.Reader) error {
	switch start, err := in.Peek(len(carryOpening)); {
	case string(start) == carryOpening:
		return nil
	case err != nil && !errors.Is(err, io.EOF):
		return err
	}
	return errNoCarry
}

// orderLines says where in a file the orders are.
type orderLines struct{ from, to, count int64 }

// checkLines holds a file against its checksum, however long its lines are.
func checkLines(file io.Reader) (orders orderLines, _ error) {
	in, sum := bufio.NewReaderSize(file, 64<<10), sha256.New()
	for startsLine := true; ; {
		piece, err := in.ReadSlice('\n')
		switch {
		case startsLine && bytes.HasPrefix(piece, []byte(checksumStart)) && string(bytes.TrimRight(piece, "\r\n")) == checksumLine(sum):
			return orders, nil
		case errors.Is(err, io.EOF):
			return orders, errDamagedCarry
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return orders, err
		}
		for part := range bytes.SplitSeq(piece, []byte("\r")) {
			sum.Write(part)
		}
		orders.to += int64(len(piece))
		if startsLine = err == nil; startsLine && orders.from == 0 {
			orders.from = orders.to
		} else if startsLine {
			orders.count++
		}
	}
}
