package sandboxserver

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reconctl/reconctl/channels/sandbox"
)

// Faults that are the server's own doing, since they take real time or concern notices.
const (
	faultSlow           sandbox.Fault = "slow"
	faultNoticeLost     sandbox.Fault = "notice-lost"
	faultNoticeLate     sandbox.Fault = "notice-late"
	faultNoticeRepeated sandbox.Fault = "notice-repeated"
	faultNoticeProbe    sandbox.Fault = "notice-probe"
)

var (
	callFaults = []sandbox.Fault{
		sandbox.FaultError, sandbox.FaultRateLimit, sandbox.FaultRequestLost, sandbox.FaultAnswerLost, sandbox.FaultProbe,
	}
	operationFaults = map[sandbox.Operation][]sandbox.Fault{
		sandbox.OpRefund: {sandbox.FaultRefundHangs, sandbox.FaultRefundAbnormal, sandbox.FaultRefundFails, sandbox.FaultLowBalance},
		sandbox.OpBill:   {sandbox.FaultBillLate},
	}
	allFaults = slices.Concat(
		[]sandbox.Fault{faultNoticeLost, faultNoticeLate, faultNoticeRepeated, faultNoticeProbe, faultSlow},
		callFaults, operationFaults[sandbox.OpRefund], operationFaults[sandbox.OpBill])
)

// Faults says how often each thing goes wrong.
type Faults struct {
	Percent map[sandbox.Fault]float64 `json:"percent"`
	Delay   time.Duration             `json:"delay"` // of a slow reply and of a late notice
}

// ParseFaults reads faults written as NAME, which is always, or as NAME=30%. The word "none" adds nothing.
func ParseFaults(texts []string, delay time.Duration) (Faults, error) {
	faults := Faults{Percent: map[sandbox.Fault]float64{}, Delay: delay}
	if delay < 0 {
		return Faults{}, fmt.Errorf("the delay %s is negative", delay)
	}
	for _, text := range texts {
		name, share, hasShare := strings.Cut(text, "=")
		if !hasShare {
			share = "100%"
		}
		number, isPercent := strings.CutSuffix(share, "%")
		percent, err := strconv.ParseFloat(number, 64)
		switch inRange := percent >= 0 && percent <= 100; {
		case text == "none":
		case !slices.Contains(allFaults, sandbox.Fault(name)):
			return Faults{}, fmt.Errorf("there is no fault %q; the faults are %s", name, strings.Trim(fmt.Sprint(allFaults), "[]"))
		case err != nil || !isPercent || !inRange:
			return Faults{}, fmt.Errorf("fault %s: %q is not a share from 0%% to 100%%", name, share)
		default:
			faults.Percent[sandbox.Fault(name)] = percent
		}
	}
	return faults, nil
}

func (f Faults) String() string {
	var listed []string
	for _, fault := range allFaults {
		if f.Percent[fault] > 0 {
			listed = append(listed, fmt.Sprintf("%s=%g%%", fault, f.Percent[fault]))
		}
	}
	if listed == nil {
		return "none"
	}
	return strings.Join(listed, " ")
}

func (f Faults) strikes(fault sandbox.Fault) bool { return rand.Float64()*100 < f.Percent[fault] }

func (f Faults) forCall(ctx context.Context, call sandbox.Call) sandbox.Fault {
	if f.strikes(faultSlow) {
		select {
		case <-time.After(f.Delay):
		case <-ctx.Done():
		}
	}
	for _, fault := range slices.Concat(callFaults, operationFaults[call.Operation]) {
		if f.strikes(fault) {
			return fault
		}
	}
	return sandbox.FaultNone
}

func (f Faults) forNotice() []sandbox.Sending {
	if f.strikes(faultNoticeLost) {
		return nil
	}
	first := sandbox.Sending{Probe: f.strikes(faultNoticeProbe)}
	if f.strikes(faultNoticeLate) {
		first.After = f.Delay
	}
	if f.strikes(faultNoticeRepeated) {
		return []sandbox.Sending{first, {After: first.After}}
	}
	return []sandbox.Sending{first}
}
