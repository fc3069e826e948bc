package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyALongJobOnATerminalShowsABar(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var piped, quick, long strings.Builder
		for _, bar := range []*Bar{start(&long, "reading", 100), Start(&piped, "reading", 100)} {
			bar.Add(40)
			time.Sleep(2 * quietFor)
			bar.Stop()
			bar.Stop()
		}
		bar := start(&quick, "reading", 100)
		time.Sleep(quietFor / 2)
		bar.Stop()
		if piped.Len() > 0 || quick.Len() > 0 {
			t.Errorf("drew %q and %q", piped.String(), quick.String())
		}
		if drawn := long.String(); !strings.Contains(drawn, "40%") || !strings.HasSuffix(drawn, "\r") {
			t.Errorf("drew %q", drawn)
		}
	})
}
