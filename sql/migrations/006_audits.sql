-- Where the audits of balances against their flow stand. Both tables can be made again from the flow.

-- +goose Up
CREATE TABLE audits (
    subject      text PRIMARY KEY,
    flow_id      bigint NOT NULL DEFAULT 0, -- the checkpoints sum the flow up to this row
    last_at      timestamptz,
    last_full_at timestamptz
);
INSERT INTO audits (subject) VALUES ('stock'), ('wallets');

-- The opening balances of the next audit. They come from the flow alone, never from a stored balance.
CREATE TABLE audit_checkpoints (
    subject text,
    name    text COLLATE "C", -- a SKU or a holder
    unit    text COLLATE "C", -- available, locked or sold; or a currency
    amount  bigint NOT NULL,
    PRIMARY KEY (subject, name, unit)
);
