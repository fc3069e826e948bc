-- Tickets that a person pairs, and the indexes that lists are sorted and searched by.

-- +goose Up
ALTER TABLE tickets ADD paired_with text[] NOT NULL DEFAULT '{}'; -- keys of findings and credits; they count while its proposal or resolution is pair
CREATE INDEX tickets_paired ON tickets (closed_at) WHERE resolution = 'pair';

CREATE INDEX tickets_by_amount ON tickets (amount, id);
CREATE INDEX tickets_not_closed_by_amount ON tickets (amount, id) WHERE state <> 'closed';
CREATE INDEX tickets_by_owner ON tickets (lower(owner), id) WHERE owner <> '';
CREATE INDEX tickets_by_transaction ON tickets (transaction_id COLLATE "C") WHERE transaction_id <> '';
CREATE INDEX tickets_by_refund ON tickets (refund_id COLLATE "C") WHERE refund_id <> '';
CREATE INDEX tickets_by_sku ON tickets (sku COLLATE "C") WHERE sku <> '';
CREATE INDEX tickets_by_movement ON tickets (movement_id COLLATE "C") WHERE movement_id <> '';
CREATE INDEX ticket_history_of_decisions ON ticket_history (ticket_id) WHERE action IN ('resolved', 'approved');
