-- Who may work the tickets.

-- +goose Up
-- A token is 128 random bits or more, so a plain SHA-256 hides it.
CREATE TABLE tokens (
    hash       bytea PRIMARY KEY,
    name       text NOT NULL,
    role       text NOT NULL CONSTRAINT role_is_known CHECK (role IN ('view', 'operate', 'approve')),
    created_at timestamptz NOT NULL,
    created_by text NOT NULL,
    revoked_at timestamptz,
    revoked_by text
);
CREATE UNIQUE INDEX person_has_one_token ON tokens (lower(name)) WHERE revoked_at IS NULL;
CREATE TRIGGER token_terms_are_fixed BEFORE UPDATE OF hash, name, role, created_at, created_by OR DELETE OR TRUNCATE ON tokens
    EXECUTE FUNCTION refuse();
CREATE TRIGGER revocation_is_final AFTER UPDATE ON tokens FOR EACH ROW WHEN (OLD.revoked_at IS NOT NULL) EXECUTE FUNCTION refuse();
