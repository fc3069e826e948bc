package reconcile

import "errors"

func (r *Result) decide(decisions []Decision) error {
	if len(decisions) > 0 {
		return errors.New("decisions are not read yet")
	}
	return nil
}
