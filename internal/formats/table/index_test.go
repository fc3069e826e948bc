package table

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCellsAreFoundAlikeByVectorAndByWord(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for length := range 400 {
		text, want := make([]byte, length), []uint32{0}
		alphabet := []byte(",\n\xac\x8a\x00abcdefgh")[:1+r.IntN(13)]
		for i := range text {
			if text[i] = alphabet[r.IntN(len(alphabet))]; text[i] == ',' || text[i] == '\n' {
				want = append(want, uint32(i+1))
			}
		}
		byWord := indexByWord(make([]uint32, 1+length+blockSize), 1, text, 0, ',')
		if got := indexCells([]uint32{0}, text, ','); !slices.Equal(got, want) || !slices.Equal(byWord, want) {
			t.Fatalf("%q: got %v, and by word %v, want %v", text, got, byWord, want)
		}
	}
}
