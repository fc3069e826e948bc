package bank

import (
	"bufio"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Real statements nest about 14 deep, and their longest text is some hundreds of characters.
const (
	maxXMLDepth     = 64
	maxXMLTokenSize = 1 << 20
)

// An entry is held whole. These allow for the largest batches that banks book.
const (
	maxTransfers     = 100_000
	maxEntryElements = 40 * maxTransfers
)

var (
	errXMLDepth   = fmt.Errorf("elements are nested more than %d deep, which no bank statement is", maxXMLDepth)
	errXMLToken   = fmt.Errorf("one tag or text is longer than %d MiB, which none in a bank statement is", maxXMLTokenSize>>20)
	errXMLEntry   = fmt.Errorf("one entry has more than %d transfers or %d elements", maxTransfers, maxEntryElements)
	errXMLDoctype = errors.New("a DOCTYPE or entity declaration is not allowed in a bank statement")
)

// guardedXML is a stream of XML tokens that enforces the limits above.
type guardedXML struct {
	ctx       context.Context
	source    *bufio.Reader
	decoder   *xml.Decoder
	depth     int
	tokenSize int
	held      heldCount
}

// heldCount counts what has been read since it was last reset.
type heldCount struct{ elements, transfers int }

// newGuardedXML reads text that is already UTF-8, whatever its declaration says.
func newGuardedXML(ctx context.Context, text io.Reader) *guardedXML {
	g := &guardedXML{ctx: ctx, source: bufio.NewReader(text)}
	g.decoder = xml.NewDecoder(g)
	g.decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	return g
}

// Read is required by xml.NewDecoder, which then calls only ReadByte.
func (g *guardedXML) Read(p []byte) (int, error) { return g.source.Read(p) }

func (g *guardedXML) ReadByte() (byte, error) {
	if g.tokenSize++; g.tokenSize > maxXMLTokenSize {
		return 0, errXMLToken
	}
	return g.source.ReadByte()
}

func (g *guardedXML) Token() (xml.Token, error) {
	if err := g.ctx.Err(); err != nil {
		return nil, err
	}
	g.tokenSize = 0
	token, err := g.decoder.RawToken()
	switch token := token.(type) {
	case xml.StartElement:
		if g.depth++; g.depth > maxXMLDepth {
			return nil, errXMLDepth
		}
		if g.held.elements++; token.Name.Local == "TxDtls" {
			g.held.transfers++
		}
		if g.held.elements > maxEntryElements || g.held.transfers > maxTransfers {
			return nil, errXMLEntry
		}
	case xml.EndElement:
		g.depth--
	case xml.Directive:
		return nil, errXMLDoctype
	}
	return token, err
}

func (g *guardedXML) line() int {
	line, _ := g.decoder.InputPos()
	return line
}

// word is an element's text without the white space that an editor's indenting puts around it.
type word string

func (w *word) UnmarshalText(text []byte) error {
	*w = word(strings.TrimSpace(string(text)))
	return nil
}
