-- Due work is found for each account, and for each class of event, so that one's backlog hides no other's work.

-- +goose Up
DROP INDEX attempts_due, refunds_due, events_due;
CREATE INDEX attempts_due ON attempts (account, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX refunds_due ON refunds (account, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX events_due ON events ((type IN ('order.cancelled', 'order.placed', 'order.refused')), due_at) WHERE due_at IS NOT NULL;
