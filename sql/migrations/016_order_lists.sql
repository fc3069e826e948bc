-- The indexes that lists of orders and refunds are served from. An ordinary order adds an entry to none of them: a BRIN index
-- keeps one summary for a range of pages, which autovacuum writes.

-- +goose Up
CREATE INDEX orders_by_time ON orders USING brin (created_at) WITH (pages_per_range = 32, autosummarize = on);
CREATE INDEX orders_by_user ON orders USING brin (user_id text_bloom_ops (n_distinct_per_range = 1500)) WITH (pages_per_range = 32, autosummarize = on);
CREATE INDEX orders_refunded ON orders (created_at, id) WHERE status = 'REFUNDED';
CREATE INDEX refunds_by_time ON refunds (created_at, id);
CREATE INDEX refunds_not_succeeded ON refunds (status, created_at, id) WHERE status <> 'SUCCEEDED';
