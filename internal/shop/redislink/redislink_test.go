package redislink_test

import (
	"bytes"
	"errors"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/internal/shop/redislink"
	"github.com/reconctl/reconctl/internal/testkit/localredis"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

func TestAnOutageLastsUntilAProbeAndLogsNoURL(t *testing.T) {
	server := st.Must(localredis.Start(t.Context()))(t)
	defer func() { _ = server.Close() }()
	admin := redis.NewClient(st.Must(redis.ParseURL(server.URL()))(t))
	defer func() { _ = admin.Close() }()
	addUser := func() { st.Must(admin.ACLSetUser(t.Context(), "shop", "on", ">hunter2", "+@all").Result())(t) }
	addUser()

	var log bytes.Buffer
	url := strings.Replace(server.URL(), "//", "//shop:hunter2@", 1)
	link := st.Must(redislink.Open(url, slog.New(slog.NewTextHandler(&log, nil)), prometheus.NewRegistry()))(t)
	defer func() { _ = link.Close() }()
	echo := func() ([]string, error) { return link.Run(t.Context(), redis.NewScript(`return ARGV`), nil, "hello") }
	wantDown := func(when string) {
		if _, err := echo(); !errors.Is(err, redislink.ErrDown) {
			t.Fatalf("%s: %v", when, err)
		}
	}

	if _, err := link.Run(t.Context(), redis.NewScript(`error('no')`), nil); err == nil || errors.Is(err, redislink.ErrDown) {
		t.Fatalf("a failing script: %v", err)
	}
	st.Equal(t, "echo", st.Must(echo())(t), []string{"hello"})
	st.Equal(t, "kill", server.Kill(), nil)
	wantDown("killed")
	link.Probe(t.Context())
	st.Equal(t, "restart", server.Restart(t.Context()), nil)
	addUser()
	wantDown("before a probe")
	link.Probe(t.Context())
	st.Equal(t, "echo", st.Must(echo())(t), []string{"hello"})

	_, err := redislink.Open("redis://:hunter2@host:x", nil, nil)
	if text := log.String() + err.Error(); strings.Count(text, "\n") != 2 || strings.Contains(text, "hunter2") || strings.Contains(text, "redis.sock") {
		t.Errorf("logged: %s", text)
	}
}

func TestARedisThatTakesNoWritesIsDown(t *testing.T) {
	server := st.Must(localredis.Start(t.Context()))(t)
	defer func() { _ = server.Close() }()
	admin := redis.NewClient(st.Must(redis.ParseURL(server.URL()))(t))
	defer func() { _ = admin.Close() }()
	link := st.Must(redislink.Open(server.URL(), slog.New(slog.DiscardHandler), prometheus.NewRegistry()))(t)
	defer func() { _ = link.Close() }()
	run := func(script string) error {
		_, err := link.Run(t.Context(), redis.NewScript(script), []string{"key"})
		return err
	}
	primary := st.Must(net.Listen("tcp", "127.0.0.1:0"))(t) // it never answers
	defer func() { _ = primary.Close() }()
	primaryPort := primary.Addr().(*net.TCPAddr).Port
	const write, read = `redis.call('SET', KEYS[1], 1) return {}`, `return {}`
	for state, commands := range map[string][2][]any{
		"OOM":      {{"CONFIG", "SET", "maxmemory", "1"}, {"CONFIG", "SET", "maxmemory", "0"}},
		"READONLY": {{"REPLICAOF", "127.0.0.1", primaryPort}, {"REPLICAOF", "NO", "ONE"}},
	} {
		st.Must(admin.Do(t.Context(), commands[0]...).Result())(t)
		st.Equal(t, state, errors.Is(run(write), redislink.ErrDown), true)
		link.Probe(t.Context())
		st.Equal(t, state+" after a probe", errors.Is(run(read), redislink.ErrDown), true)
		st.Must(admin.Do(t.Context(), commands[1]...).Result())(t)
		link.Probe(t.Context())
		st.Equal(t, "after "+state, run(write), nil)
	}
}
