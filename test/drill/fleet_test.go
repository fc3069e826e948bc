package drill

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// fleet is the servers, and the load balancer in front of them.
type fleet struct {
	t         *testing.T
	binary    string
	config    string
	transport http.RoundTripper
	servers   [2]server
}

type server struct {
	address atomic.Pointer[string] // nil while it is down
	process *os.Process
	ended   chan struct{}
}

// build makes the real binary, with the race detector if the test has it.
func build(t *testing.T) string {
	binary := filepath.Join(t.TempDir(), "reconctl")
	arguments := []string{"build", "-buildvcs=false", "-o", binary}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		arguments = append(arguments, "-race")
	}
	if output, err := exec.CommandContext(t.Context(), "go", append(arguments, "../../cmd/reconctl")...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return binary
}

// command runs the binary on the drill's configuration alone: no variable can point it at another database.
func (f *fleet) command(name string) *exec.Cmd {
	command := exec.CommandContext(f.t.Context(), f.binary, name, "--config", f.config)
	command.Env = []string{"GORACE=halt_on_error=1", "TMPDIR=" + filepath.Dir(f.config)}
	return command
}

// start returns once the server is serving.
func (f *fleet) start(n int) {
	s, command := &f.servers[n], f.command("serve")
	log := st.Must(command.StderrPipe())(f.t)
	if err := command.Start(); err != nil {
		f.t.Fatal(err)
	}
	serving, ended := make(chan struct{}), make(chan struct{})
	s.process, s.ended = command.Process, ended
	f.t.Cleanup(func() { <-ended }) // the test's context has killed it by then
	go func() {
		defer close(ended)
		var lastLines []string
		for lines := bufio.NewScanner(log); lines.Scan(); {
			var entry struct{ Msg, Address string }
			if json.Unmarshal(lines.Bytes(), &entry) == nil && entry.Msg == "serving" {
				s.address.Store(&entry.Address)
				close(serving)
			}
			lastLines = append(lastLines[max(0, len(lastLines)-100):], lines.Text()+"\n")
			if *showLogs {
				fmt.Fprintln(f.t.Output(), n, lines.Text())
			}
		}
		s.address.Store(nil)
		_ = command.Wait()
		if command.ProcessState.Exited() {
			f.t.Errorf("server %d ended by itself, with %v:\n%s", n, command.ProcessState, lastLines)
		}
	}()
	select {
	case <-serving:
	case <-ended:
	}
}

// kill sends SIGKILL to the servers at one instant, and starts them again.
func (f *fleet) kill(servers ...int) {
	for _, n := range servers {
		f.servers[n].address.Store(nil)
		_ = f.servers[n].process.Kill() // one that had ended has failed the test
	}
	var starts sync.WaitGroup
	for _, n := range servers {
		<-f.servers[n].ended
		starts.Go(func() { f.start(n) })
	}
	starts.Wait()
}

// RoundTrip takes a request to either server.
func (f *fleet) RoundTrip(request *http.Request) (*http.Response, error) {
	for _, n := range rand.Perm(len(f.servers)) {
		if address := f.servers[n].address.Load(); address != nil {
			request = request.Clone(request.Context())
			request.URL.Host = *address
			return f.transport.RoundTrip(request)
		}
	}
	return nil, errors.New("both servers are down")
}
