// Package sandboxserver runs the sandbox as a program: keys in a folder, a ready configuration, faults by chance,
// and commands from another terminal.
package sandboxserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reconctl/reconctl/channels/sandbox"
	"github.com/reconctl/reconctl/internal/service/config"
)

// DefaultDir is where the keys are kept unless another folder is named.
const DefaultDir = "reconctl-sandbox"

// Options are the settings of `reconctl sandbox`.
type Options struct {
	Dir        string
	Listen     string
	URL        string // how others reach the sandbox; by default the address that it listens on
	Merchant   string // the host and port of `reconctl serve`
	Faults     Faults
	EarlyBills bool
}

type server struct {
	box    *sandbox.Sandbox
	token  string
	faults atomic.Pointer[Faults]
	log    *log.Logger
}

// Run serves until ctx ends. It prints the configuration, and then a line for each notice and each fault.
func Run(ctx context.Context, options Options, out io.Writer) error {
	if _, _, err := net.SplitHostPort(options.Merchant); err != nil {
		return fmt.Errorf("--merchant %q is not a host and port, such as 127.0.0.1:8080", options.Merchant)
	}
	listener, err := net.Listen("tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; name another address with --listen", err)
	}
	defer func() { _ = listener.Close() }()
	options.URL = strings.TrimSuffix(cmp.Or(options.URL, "http://"+listener.Addr().String()), "/")
	s, err := newServer(options, out)
	if err != nil {
		return err
	}
	web := &http.Server{Handler: s.routes(), ReadHeaderTimeout: 10 * time.Second}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return web.Serve(listener) })
	group.Go(func() error {
		s.box.Run(ctx, sandbox.Delivery{Plan: s.planNotice, Report: s.reportNotice})
		return web.Close()
	})
	if err := group.Wait(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func newServer(options Options, out io.Writer) (*server, error) {
	keys, err := LoadKeys(options.Dir)
	if err != nil {
		return nil, err
	}
	s := &server{log: log.New(out, "", log.Ltime)}
	if s.token, err = readLine(options.Dir, tokenFile); err != nil {
		return nil, err
	}
	s.box, err = sandbox.New(sandbox.Config{
		Keys: keys, URL: options.URL, MerchantURL: "http://" + options.Merchant, EarlyBills: options.EarlyBills,
	})
	if err != nil {
		return nil, err
	}
	s.faults.Store(&options.Faults)
	s.box.SetFaults(s.chooseFault)
	text, err := writeConfig(s.box, options, s.token)
	if err != nil {
		return nil, err
	}
	path, dirFlag := filepath.Join(options.Dir, config.DefaultFile), ""
	if options.Dir != DefaultDir {
		dirFlag = " --dir " + options.Dir
	}
	fmt.Fprintf(out, "%s\n# That is %s. WeChat Pay and Alipay are at %s, with the faults: %s.\n"+
		"# Start the service:  reconctl serve --config %s\n"+
		"# Pay an order:       open the link in its QR text, or run  reconctl sandbox pay%s ORDER_ID\n",
		text, path, options.URL, options.Faults, path, dirFlag)
	return s, os.WriteFile(filepath.Join(options.Dir, urlFile), []byte(options.URL+"\n"), 0o600)
}

func (s *server) chooseFault(ctx context.Context, call sandbox.Call) sandbox.Fault {
	fault := s.faults.Load().forCall(ctx, call)
	if fault != sandbox.FaultNone {
		s.log.Printf("%s %s %q: %s", call.Account, call.Operation, cmp.Or(call.RefundID, call.OrderID), fault)
	}
	return fault
}

func (s *server) planNotice(notice sandbox.Notice) []sandbox.Sending {
	plan := s.faults.Load().forNotice()
	if len(plan) == 0 {
		s.log.Printf("%s: lost", describeNotice(notice))
	}
	return plan
}

func (s *server) reportNotice(notice sandbox.Notice, err error) {
	if err != nil {
		s.log.Printf("%s: not accepted: %v", describeNotice(notice), err)
		return
	}
	s.log.Printf("%s: accepted", describeNotice(notice))
}

func describeNotice(notice sandbox.Notice) string {
	if notice.Refund.RefundID != "" {
		return fmt.Sprintf("%s notice of refund %q", notice.Capture.Account, notice.Refund.RefundID)
	}
	return fmt.Sprintf("%s notice of payment %q", notice.Capture.Account, notice.Capture.OrderID)
}
