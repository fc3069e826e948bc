// Package progress shows a bar on a terminal while a long job runs.
package progress

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// A job that ends before quietFor never shows a bar, so that a quick run does not flicker.
const (
	quietFor    = time.Second
	redrawEvery = 100 * time.Millisecond
)

// A Bar counts work done. Its methods may be called from any goroutine.
type Bar struct {
	done atomic.Int64
	stop func()
}

// Start begins a bar for total units of work. Nothing is ever drawn unless w is a terminal.
func Start(w io.Writer, label string, total int64) *Bar {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || total <= 0 {
		return &Bar{stop: func() {}}
	}
	return start(w, label, total)
}

func start(w io.Writer, label string, total int64) *Bar {
	stopped := make(chan struct{})
	var drawing sync.WaitGroup
	bar := &Bar{stop: sync.OnceFunc(func() {
		close(stopped)
		drawing.Wait()
	})}
	drawing.Go(func() {
		picture := progressbar.NewOptions64(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(label),
			progressbar.OptionSetPredictTime(false), progressbar.OptionClearOnFinish())
		for wait := quietFor; ; wait = redrawEvery {
			select {
			case <-stopped:
				if wait != quietFor {
					_ = picture.Finish()
				}
				return
			case <-time.After(wait):
				// The bar stays short of full, and so on the screen, until Stop.
				_ = picture.Set64(min(bar.done.Load(), total-1))
			}
		}
	})
	return bar
}

// Add counts n more units as done.
func (b *Bar) Add(n int64) { b.done.Add(n) }

// Stop erases the bar. It may be called more than once.
func (b *Bar) Stop() { b.stop() }
