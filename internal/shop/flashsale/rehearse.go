package flashsale

import (
	"context"
	"crypto/rand"

	"github.com/redis/go-redis/v9"

	"github.com/reconctl/reconctl/fsm"
)

// Rehearse takes a made-up sale through the admission script, from its building to a queued order, and removes its keys.
func Rehearse(ctx context.Context, client redis.Scripter) error {
	const epoch, order = "rehearsal", "ORDER"
	keys := new(Gate).newSale(fsm.Sale{ID: "rehearsal-" + rand.Text()}).keys
	defer admission.Run(ctx, client, keys, "end_follow", epoch, 0, 0, 0) // keys that are kept for no time are deleted
	for _, step := range [][]any{
		{"start_compare", 0, 0, epoch},
		{"end_follow", epoch, 0, 1, 60},
		{"take", order, "1 buyer", 1, "", 0, `{"order_id":"` + order + `"}`},
		{"consume", "doctor", 0, 1, 1},
		{"recount"},
	} {
		if err := admission.Run(ctx, client, keys, step...).Err(); err != nil {
			return err
		}
	}
	return nil
}
