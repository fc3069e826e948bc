package limits

import (
	"net/http"
	"net/netip"
	"strconv"
	"testing"
	"time"
)

func TestClientAddress(t *testing.T) {
	proxies := []netip.Prefix{netip.MustParsePrefix("10.0.0.0/8")}
	for _, test := range []struct {
		peer      string
		forwarded []string
		want      string
	}{
		{"192.0.2.1:5", []string{"198.51.100.7"}, "192.0.2.1"},
		{"10.0.0.1:5", nil, "10.0.0.1"},
		{"10.0.0.1:5", []string{"203.0.113.9, 198.51.100.7", "10.0.0.2"}, "198.51.100.7"},
		{"[::ffff:10.0.0.1]:5", []string{"198.51.100.7:80"}, "198.51.100.7"},
		{"10.0.0.1:5", []string{"198.51.100.7, unknown"}, "10.0.0.1"},
		{"[2001:db8::1:2]:5", nil, "2001:db8::/64"},
	} {
		request := &http.Request{RemoteAddr: test.peer, Header: http.Header{"X-Forwarded-For": test.forwarded}}
		if got := clientAddress(request, proxies); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestACrowdNeitherFillsMemoryNorRefillsABusyBucket(t *testing.T) {
	b, now := newBuckets(UserRate, 1, 1, nil), time.Unix(0, 0)
	b.takeLocal("busy", now)
	for i := range 2*maxBuckets + 1000 {
		if b.takeLocal(strconv.Itoa(i), now) > 0 || (i%1000 == 0 && b.takeLocal("busy", now) <= 0) {
			t.Fatalf("wrong at user %d", i)
		}
	}
	if kept := len(b.newer) + len(b.older); kept > 2*maxBuckets {
		t.Errorf("%d buckets", kept)
	}
}
