package console_test

import (
	"bufio"
	"context"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/proto"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
	"github.com/reconctl/reconctl/internal/tools/demo"
	"github.com/reconctl/reconctl/reports"
)

var screenshots = flag.String("screenshots", "", "play the demo's whole month, and save a picture of every page in this folder")

// startDemo gives the words of what the demo printed once it serves.
func startDemo(t *testing.T, options demo.Options) string {
	t.Helper()
	printed, out := io.Pipe()
	ctx, stop := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	began := time.Now()
	options.Now = func() time.Time { return st.Start.Add(4*time.Hour + time.Since(began)) }
	options.Out, options.Folder, options.Serve, options.Listen, options.Days = out, t.TempDir(), true, "127.0.0.1:0", 6
	if *screenshots != "" {
		options.Days = 30
	}
	go func() {
		err := demo.Run(ctx, options)
		out.CloseWithError(err)
		stopped <- err
	}()
	t.Cleanup(func() {
		stop()
		st.Equal(t, "how the demo ended", <-stopped, nil)
	})
	var told strings.Builder
	for lines := bufio.NewScanner(printed); !strings.Contains(told.String(), "Ctrl-C"); told.WriteString(lines.Text() + "\n") {
		if !lines.Scan() {
			t.Fatalf("the demo stopped: %v\n%s", lines.Err(), &told)
		}
	}
	return told.String()
}

// englishWords finds a run of English that a Chinese page should not have. Ids and files' names have no such run.
var englishWords = regexp.MustCompile(`[A-Za-z][a-z]+ [a-z]{2,} [a-z]{2,}|%!`)

func TestTheDemoShowsEveryPageInItsLanguage(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]demo.Options{
		"own-en": {Language: reports.English}, "files-zh": {Language: reports.Chinese, OutsideBooks: true},
		"own-zh": {Language: reports.Chinese}, "files-en": {Language: reports.English, OutsideBooks: true},
	} {
		if *screenshots == "" && name != "own-zh" && name != "files-en" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			told := startDemo(t, options)
			b := newTab(t, regexp.MustCompile(`http://\S+`).FindString(told))
			look := func(page string) {
				t.Helper()
				b.until(`() => !document.querySelector("[data-load] > a")`)
				b.fitsItsWindow()
				st.Equal(t, page+": problems", b.text("[role=alert]"), "")
				if english := englishWords.FindString(strings.ReplaceAll(b.text("body"), b.text("code"), "")); options.Language == reports.Chinese && english != "" {
					t.Errorf("%s has %q", page, english)
				}
				if *screenshots != "" {
					picture := st.Must(b.page.Screenshot(true, &proto.PageCaptureScreenshot{}))(t)
					b.must(os.WriteFile(filepath.Join(*screenshots, name+"-"+page+".png"), picture, 0o600))
				}
			}
			b.open("")
			look("sign-in")
			b.signIn("wang", regexp.MustCompile(`(?m)[a-z2-7]{12}$`).FindString(told))
			look("overview")
			b.follow(".calendar a:nth-last-child(2)")
			look("day")
			b.open("/tickets?sort=amount")
			b.click("[name=id]")
			look("tickets")
			b.follow(".row")
			look("ticket")
			b.follow(".facts .id a")
			look("search")
			b.open("/months/2026-03")
			look("month")
			b.open("/pairing")
			look("pairing")
			b.open("/approvals")
			b.find(".proposal .primary")
			look("approvals")
			b.resize(390, 844)
			look("phone")
			b.resize(1366, 768)
			b.open("/import")
			look("import")
			if !options.OutsideBooks {
				return
			}
			heldBack := regexp.MustCompile(`/\S+/statements`).FindString(told)
			b.upload(append(st.Must(filepath.Glob(filepath.Join(heldBack, "*")))(t), filepath.Join(heldBack, "../orders.csv"), filepath.Join(heldBack, "../top-ups.csv"))...)
			look("batch")
			b.follow(".columns-link")
			look("mapping")
			b.follow("#mapping .primary")
			b.follow("#files .primary")
			b.until(`() => document.readyState === "complete" && document.querySelector("#verdict:not([data-follow]) :is(.bad, .good)") !== null`)
			look("imported")
			b.open("")
			look("reconciled")
		})
	}
}
