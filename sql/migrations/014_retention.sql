-- What may be pruned, and how far pruning has come.

-- +goose Up
-- One row. Every event up to this position is gone, so a cursor before it would skip some.
CREATE TABLE events_pruned (
    only_row boolean PRIMARY KEY DEFAULT true CONSTRAINT events_have_one_start CHECK (only_row),
    through  bigint NOT NULL
);
INSERT INTO events_pruned (through)
SELECT coalesce(min(position) - 1, pg_sequence_last_value(pg_get_serial_sequence('events', 'position')), 0) FROM events;

-- A finished pass stays as it is, except that its carry may be emptied once a later pass of its day has finished.
-- +goose StatementBegin
CREATE FUNCTION keep_finished_run() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    emptied runs := OLD;
BEGIN
    emptied.carry := '';
    IF TG_OP = 'UPDATE' AND NEW *= emptied AND EXISTS (SELECT FROM runs WHERE day = OLD.day AND id > OLD.id AND finished_at IS NOT NULL) THEN
        RETURN NEW;
    END IF;
    RAISE check_violation USING CONSTRAINT = TG_NAME, TABLE = TG_TABLE_NAME,
        MESSAGE = format('%s on "%s" violates constraint "%s"', TG_OP, TG_TABLE_NAME, TG_NAME);
END $$;
-- +goose StatementEnd
DROP TRIGGER finished_run_is_kept ON runs;
CREATE TRIGGER finished_run_is_kept BEFORE UPDATE OR DELETE ON runs FOR EACH ROW WHEN (OLD.finished_at IS NOT NULL) EXECUTE FUNCTION keep_finished_run();
