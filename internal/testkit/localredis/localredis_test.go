package localredis_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/internal/testkit/localredis"
)

func TestKilledServerComesBackEmptyAtTheSameAddress(t *testing.T) {
	ctx := t.Context()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	server, err := localredis.Start(ctx)
	must(err)
	options, err := redis.ParseURL(server.URL())
	must(err)
	client := redis.NewClient(options)
	must(client.Set(ctx, "stock", 5, 0).Err())

	must(server.Kill())
	if err := client.Ping(ctx).Err(); err == nil {
		t.Fatal("a killed server answered")
	}
	must(server.Restart(ctx))
	must(client.Close())
	client = redis.NewClient(options)
	if err := client.Get(ctx, "stock").Err(); !errors.Is(err, redis.Nil) {
		t.Fatalf("after a restart: got %v, want no such key", err)
	}

	must(client.Close())
	must(server.Close())
	if _, err := os.Stat(filepath.Dir(options.Addr)); !errors.Is(err, os.ErrNotExist) {
		t.Fatalf("the folder is left: %v", err)
	}
}
