package table

import (
	"encoding/binary"
	"errors"
	_ "unsafe" // for go:linkname

	"github.com/apache/arrow/go/v15/parquet/compress"
	"github.com/pierrec/lz4/v4"
)

// parquetCodecs is the library's own table. Version 15 has no LZ4, which Arrow writes in other languages, and no call to add one.
//
//go:linkname parquetCodecs github.com/apache/arrow/go/v15/parquet/compress.codecs
var parquetCodecs map[compress.Compression]compress.Codec

const lz4Raw compress.Compression = 7

func init() {
	parquetCodecs[lz4Raw], parquetCodecs[compress.Codecs.Lz4] = lz4Codec{}, lz4Codec{hadoop: true}
}

// lz4Codec only decodes.
type lz4Codec struct {
	compress.Codec
	hadoop bool // each block may follow its two sizes
}

// Decode fills page, which has the size that its header states. Like the library's own codecs, it panics on damage.
func (c lz4Codec) Decode(page, packed []byte) []byte {
	if c.hadoop && decodeHadoopBlocks(page, packed) {
		return page
	}
	if size, err := lz4.UncompressBlock(packed, page); err != nil || size != len(page) {
		panic(errors.New("a page is not LZ4"))
	}
	return page
}

func decodeHadoopBlocks(page, packed []byte) bool {
	for len(packed) >= 8 {
		size, packedSize := int(binary.BigEndian.Uint32(packed)), int(binary.BigEndian.Uint32(packed[4:]))
		if packed = packed[8:]; size > len(page) || packedSize > len(packed) {
			return false
		}
		if got, err := lz4.UncompressBlock(packed[:packedSize], page[:size]); err != nil || got != size {
			return false
		}
		page, packed = page[size:], packed[packedSize:]
	}
	return len(page)+len(packed) == 0
}
