package main

import "testing"

func TestParseSize(t *testing.T) {
	for text, want := range map[string]int64{
		"1GiB": 1 << 30, "1.5g": 3 << 29, "512 MiB": 512 << 20, "800MB": 800e6,
		"": 0, "512": 0, "GiB": 0, "0MiB": 0, "-1GiB": 0, "1TB": 0, "99999999999999GiB": 0,
	} {
		if got, err := parseSize(text); got != want || (err == nil) != (want > 0) {
			t.Errorf("%q gives %d and the error %v, want %d", text, got, err, want)
		}
	}
}
