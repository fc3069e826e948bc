package flat

import (
	"math"
	"reflect"
	"testing"
	"time"
	_ "time/tzdata"
)

type inner struct {
	small  uint8
	values [2]int32
}

type sample struct {
	text          string
	large         uint64
	share         float64
	set           bool
	none, empty   []inner
	some          []*inner
	bytes         []byte
	byName        map[string]*inner
	noMap         map[int]bool
	at, never     time.Time
	zone, noZone  *time.Location
	notForSending func() `flat:"-"`
}

func TestAValueComesBackTheSame(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	want := sample{
		text: "订单\xff\x00", large: math.MaxUint64, share: -0.25, set: true, empty: []inner{}, some: []*inner{nil, {small: 255, values: [2]int32{-1, math.MaxInt32}}, {}},
		bytes: []byte{0, 200}, byName: map[string]*inner{"a": {small: 1}, "": nil}, at: time.Date(2026, 7, 1, 2, 3, 4, 5, berlin), zone: berlin,
		none: nil, noMap: nil, never: time.Time{}, noZone: nil,
	}
	sent := want
	sent.notForSending = func() {}
	written := Append(nil, &sent)
	got := Read[sample](written)
	if clear(written); !reflect.DeepEqual(*got, want) {
		t.Errorf("got %+v, want %+v", *got, want)
	}
}

func TestAnotherProcessFindsAZoneByItsNameOrOffset(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	for zone, want := range map[*time.Location]string{berlin: "02:00", time.FixedZone("Europe/Berlin", 5*3600): "05:00", time.FixedZone("Nowhere", 3600): "01:00"} {
		written := Append(nil, &zone)
		zones.Store(nil)
		if got := time.Date(2026, 7, 1, 0, 0, 0, 0, time.UTC).In(*Read[*time.Location](written)).Format("15:04"); got != want {
			t.Errorf("midnight is %s in %s, want %s", got, zone, want)
		}
	}
}
