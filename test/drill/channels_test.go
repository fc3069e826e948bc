package drill

import (
	"context"
	"math/rand/v2"
	"net/http/httptest"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
	st "github.com/reconctl/reconctl/internal/testkit/servicetest"
)

// openChannels serves the sandbox from this process, so that its books outlive every kill.
func (d *drill) openChannels() *sandbox.Keys {
	keys, web := st.Must(sandbox.NewKeys(2048))(d.t), httptest.NewUnstartedServer(nil)
	d.box = st.Must(sandbox.New(sandbox.Config{Keys: keys, URL: "http://" + web.Listener.Addr().String(), MerchantURL: shopURL, Now: d.now}))(d.t)
	d.box.SetFaults(d.answerCall)
	web.Config.Handler = d.box
	web.Start()
	d.t.Cleanup(web.Close)
	d.background.Go(func() {
		d.box.Run(d.ctx, sandbox.Delivery{Transport: d.fleet, Plan: d.planNotice, RetryEvery: time.Second, Report: d.noticeSent})
	})
	return keys
}

func (d *drill) answerCall(_ context.Context, call sandbox.Call) sandbox.Fault {
	switch {
	case call.Operation == sandbox.OpBill || !d.stormy.Load():
	case call.Operation == sandbox.OpRefund && chance(10):
		d.count("channel answers lost")
		return sandbox.FaultAnswerLost
	case call.Operation == sandbox.OpRefund && !isAutomatic(call.RefundID) && chance(5):
		return sandbox.FaultRefundFails
	}
	return sandbox.FaultNone
}

func isAutomatic(refundID string) bool { return refundID[0] != 'R' }

func (d *drill) planNotice(notice sandbox.Notice) []sandbox.Sending {
	switch {
	case isPlanted(notice.Capture.OrderID):
		return nil
	case d.stormy.Load() && chance(10):
		return []sandbox.Sending{{}, {After: rand.N(time.Second)}}
	case d.stormy.Load() && chance(5):
		return []sandbox.Sending{{After: rand.N(12 * time.Second)}}
	}
	return []sandbox.Sending{{}}
}

func (d *drill) noticeSent(notice sandbox.Notice, err error) {
	if err == nil {
		d.count("notices acknowledged")
		d.record.NoticeAccepted(notice)
	}
}
