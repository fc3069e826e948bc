-- An order may have several attempts on one account, each under a number of its own at the channel.

-- +goose Up
ALTER TABLE attempts
    ADD sequence smallint NOT NULL DEFAULT 1,       -- among the order's attempts on the account
    ADD number   text COLLATE "C" NOT NULL DEFAULT '', -- by which the channel knows it; '' for the order's id
    ADD terms    bigint NOT NULL DEFAULT 0,         -- a hash of what the channel was told; 0 if that is not known, and -1 if it was told nothing
    ADD replaced boolean NOT NULL DEFAULT false,    -- it is to be closed, even while its order can be paid
    ADD CONSTRAINT later_attempt_has_its_own_number CHECK (sequence = 1 OR number <> ''),
    DROP CONSTRAINT attempts_pkey,
    ADD PRIMARY KEY (order_id, account, sequence);
CREATE UNIQUE INDEX number_leads_to_one_order ON attempts (number) WHERE number <> '';
CREATE TRIGGER attempt_keeps_its_number BEFORE UPDATE OF order_id, account, sequence, number OR DELETE OR TRUNCATE ON attempts EXECUTE FUNCTION refuse();

ALTER TABLE payments ADD number text COLLATE "C" NOT NULL DEFAULT ''; -- its attempt's
CREATE TRIGGER payment_keeps_its_number BEFORE UPDATE OF number ON payments EXECUTE FUNCTION refuse();
