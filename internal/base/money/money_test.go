package money_test

import (
	"errors"
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/reconctl/reconctl/internal/base/money"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]struct {
		units int64
		err   error
	}{
		"19.90": {1990, nil}, "-0.5": {-50, nil}, "+7": {700, nil}, "0.04000": {4, nil},
		"": {0, money.ErrSyntax}, ".": {0, money.ErrSyntax}, "1.2.3": {0, money.ErrSyntax}, "1e3": {0, money.ErrSyntax},
		"0.001": {0, money.ErrFraction}, "92233720368547759": {0, money.ErrOverflow},
	} {
		if units, err := money.Parse(text, 2); units != want.units || !errors.Is(err, want.err) {
			t.Errorf("%q gave %d, %v", text, units, err)
		}
	}
}

func TestParseReadsWhatFormatWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		minor, code := rapid.Int64Range(-1e18, 1e18).Draw(t, "minor"), rapid.SampledFrom([]string{"CNY", "JPY", "KWD"}).Draw(t, "code")
		places, _ := money.Digits(code)
		if back, err := money.Parse(money.Format(minor, code), places); back != minor || err != nil {
			t.Fatalf("%s gave %d, %v", money.Format(minor, code), back, err)
		}
	})
}

func TestSumRemembersAnOverflow(t *testing.T) {
	var part, whole money.Sum
	part.Add(math.MaxInt64)
	if part.Add(-5); part.Overflowed {
		t.Error("overflowed too soon")
	}
	part.Add(6)
	if whole.Merge(part); !whole.Overflowed {
		t.Error("the overflow was forgotten")
	}
}
