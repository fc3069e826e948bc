package console_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// patience only ends a test that hangs.
const patience = 5 * time.Minute

var stopBrowser = func() {}

func TestMain(m *testing.M) {
	m.Run()
	stopBrowser()
}

// sharedBrowser is the system's Chromium. The library would download one if it were given none.
var sharedBrowser = sync.OnceValues(func() (*rod.Browser, error) {
	var program string
	for _, name := range []string{"google-chrome", "chromium-browser", "chromium"} {
		if path, err := exec.LookPath(name); err == nil {
			program = path
		}
	}
	if program == "" {
		return nil, errors.New("there is no chromium on PATH; scripts/install-missing chromium installs it")
	}
	launch := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0)
	launch.Set("disable-gpu").Set("disable-quic").Set("disable-component-update").Set("accept-lang", "en-US").Set("hide-scrollbars")
	address, err := launch.Launch()
	if err != nil {
		return nil, err
	}
	browser := rod.New().ControlURL(address).NoDefaultDevice()
	stopBrowser = func() {
		if browser.Close() != nil {
			launch.Kill()
		}
		launch.Cleanup()
	}
	return browser, browser.Connect()
})

// tab is one person's window, with cookies of its own. A script's error, or a breach of the content security policy, fails its test.
type tab struct {
	t    *testing.T
	page *rod.Page
	root string
}

func newTab(t *testing.T, root string) *tab {
	t.Helper()
	private := st.Must(st.Must(sharedBrowser())(t).Incognito())(t)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	b := &tab{t, st.Must(private.Page(proto.TargetCreateTarget{}))(t).Context(ctx), root}
	watch, watched := b.page.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			t.Errorf("the script failed: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				t.Errorf("the browser complains: %s", e.Entry.Text)
			}
		},
		func(*proto.PageJavascriptDialogOpening) {
			_ = proto.PageHandleJavaScriptDialog{Accept: true}.Call(b.page)
		},
	), make(chan struct{})
	go func() {
		watch()
		close(watched)
	}()
	t.Cleanup(func() {
		cancel()
		<-watched
		_ = private.Close()
	})
	b.resize(1366, 768)
	return b
}

func (b *tab) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *tab) resize(width, height int) {
	b.t.Helper()
	b.must(b.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1}))
}

func (b *tab) eval(script string, args ...any) string {
	b.t.Helper()
	return fmt.Sprint(st.Must(b.page.Eval(script, args...))(b.t).Value.Val())
}

// until waits for a script to say yes, through any change of page.
func (b *tab) until(script string, args ...any) {
	b.t.Helper()
	for {
		if answer, err := b.page.Eval(script, args...); err == nil && answer.Value.Bool() {
			return
		} else if b.page.GetContext().Err() != nil {
			b.t.Fatalf("waited in vain for %s %v", script, args)
		}
		time.Sleep(30 * time.Millisecond)
	}
}

// leave does something that leads to another page, and waits for that page.
func (b *tab) leave(act func() error) {
	b.t.Helper()
	b.eval(`() => window.left = true`)
	b.must(act())
	b.until(`() => !window.left && document.readyState === "complete"`)
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.leave(func() error { return b.page.Navigate(b.root + path) })
}

func (b *tab) find(selector string) *rod.Element {
	b.t.Helper()
	found := st.Must(b.page.Elements(selector))(b.t)
	if found.Empty() {
		b.t.Fatalf("there is no %s on this page:\n%s", selector, b.text("body"))
	}
	return found.First()
}

func (b *tab) click(selector string) {
	b.t.Helper()
	b.must(b.find(selector).Click(proto.InputMouseButtonLeft, 1))
}

func (b *tab) follow(selector string) {
	b.t.Helper()
	element := b.find(selector)
	b.leave(func() error { return element.Click(proto.InputMouseButtonLeft, 1) })
}

func (b *tab) fill(selector, value string) {
	b.t.Helper()
	st.Must(b.find(selector).Eval(`function (value) { this.value = value }`, value))(b.t)
	st.Equal(b.t, selector, b.value(selector), value)
}

func (b *tab) value(selector string) string {
	b.t.Helper()
	return st.Must(b.find(selector).Property("value"))(b.t).String()
}

func (b *tab) upload(paths ...string) {
	b.t.Helper()
	input := b.find(".drop input")
	b.leave(func() error { return input.SetFiles(paths) })
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return b.eval(`(selector) => [...document.querySelectorAll(selector)].map((e) => e.innerText ?? e.textContent).join("\n")`, selector)
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return len(st.Must(b.page.Elements(selector))(b.t))
}

func (b *tab) sees(selector string, wanted ...string) {
	b.t.Helper()
	shown := b.text(selector)
	for _, words := range wanted {
		if !strings.Contains(shown, words) {
			b.t.Fatalf("%s lacks %q on this page:\n%s", selector, words, b.text("body"))
		}
	}
}

func (b *tab) awaits(selector, wanted string) {
	b.t.Helper()
	b.until(`(selector, wanted) => document.readyState === "complete" && document.querySelector(selector)?.innerText.includes(wanted)`, selector, wanted)
}

func (b *tab) fitsItsWindow() {
	b.t.Helper()
	if b.eval(`() => document.documentElement.scrollWidth <= innerWidth`) != "true" {
		b.t.Errorf("%s scrolls sideways", b.eval(`() => location.href`))
	}
}

func (b *tab) signIn(name, password string) {
	b.t.Helper()
	b.fill("#name", name)
	b.fill("#password", password)
	b.follow("main button")
}
