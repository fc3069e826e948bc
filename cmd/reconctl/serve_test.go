//go:build unix

package main

import (
	"bufio"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/reconctl/reconctl/internal/testkit/pgtest"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestADatabaseIsMigratedServedAndHungUpOn(t *testing.T) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP) // or a child would inherit it as ignored, under nohup
	defer signal.Reset(syscall.SIGHUP)
	url, file := pgtest.EmptyURL(t), filepath.Join(t.TempDir(), "reconctl.toml")
	configure := func(account string) {
		text := "api_token = '0123456789abcdef'\nlisten = '127.0.0.1:0'\ndatabase_url = '" + url + "'\naccounts." + account + ".kind = 'wallet'"
		st.Equal(t, "writing", os.WriteFile(file, []byte(text), 0o600), nil)
	}
	command := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(t.Context(), "reconctl", args...)
		cmd.Env = append(os.Environ(), "RECONCTL_CONFIG="+file, "TZ=UTC")
		return cmd
	}
	says := func(want string, args ...string) {
		t.Helper()
		if output, _ := command(args...).CombinedOutput(); !strings.Contains(string(output), want) {
			t.Fatalf("%v: got %s, want %q", args, output, want)
		}
	}
	configure("purse")
	says("The schema is at version", "migrate")

	server := command("serve")
	log := bufio.NewScanner(st.Must(server.StderrPipe())(t))
	st.Equal(t, "starting", server.Start(), nil)
	var last string
	for log.Scan() {
		if last = log.Text(); strings.Contains(last, `"serving"`) {
			st.Equal(t, "hanging up", server.Process.Signal(syscall.SIGHUP), nil)
		}
	}
	if err := server.Wait(); err != nil || !strings.Contains(last, `+08:00","level":"INFO","msg":"stopped"`) {
		t.Fatalf("%v, after %s", err, last)
	}

	st.Must(pgtest.Connect(t, url).Exec(t.Context(), `
		INSERT INTO payments (transaction_id, channel, account, order_id, amount, currency, status, paid_at, recorded_at)
		VALUES ('1', 'wallet', 'purse', 'ORDER1', 1, 'CNY', 'KEPT', now(), now())`))(t)
	says("still in the configuration", "accounts", "retire", "purse")
	configure("gifts")
	says("the account purse has traded", "serve")
	says("the account purse has traded", "doctor")
	says("Retired purse", "accounts", "retire", "purse", "--reason", "closed down")
	says("closed down", "accounts", "list")
	says("gifts, @stock", "restore", "--mark-only")
}
