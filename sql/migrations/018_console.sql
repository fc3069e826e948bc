-- The web console: who is signed in, what they have uploaded, and the summaries that its pages read.

-- +goose Up
-- A password belongs to a token's row, so revoking the token ends both.
CREATE TABLE passwords (
    token_hash      bytea PRIMARY KEY REFERENCES tokens,
    password_hash   text,        -- Argon2id; null until it is first set
    login           text UNIQUE, -- what a session holds; each new password gets another
    invitation_hash bytea UNIQUE,
    invited_at      timestamptz
);

-- Tries at signing in since the last success, by the name that was typed, whether or not anybody has it.
CREATE TABLE sign_in_tries (
    name_hash bytea PRIMARY KEY,
    tries     integer NOT NULL,
    since     timestamptz NOT NULL
);

-- As the session library wants it. The token is a hash of the cookie.
CREATE TABLE sessions (
    token  text PRIMARY KEY,
    data   bytea NOT NULL,
    expiry timestamptz NOT NULL
);

-- Forms that were acted on, so that one sent twice acts once.
CREATE TABLE sent_forms (
    hash bytea PRIMARY KEY,
    at   timestamptz NOT NULL
);

-- Files that a person has dropped, until a day after.
CREATE TABLE uploads (
    id            bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    batch         text NOT NULL,
    author        text NOT NULL,
    at            timestamptz NOT NULL,
    name          text NOT NULL,
    size          bigint NOT NULL,
    role          text NOT NULL,
    channel       text NOT NULL,
    account       text NOT NULL DEFAULT '',
    first_day     integer NOT NULL, -- since 1970, or 0
    last_day      integer NOT NULL,
    needs_mapping boolean NOT NULL,
    problem       text NOT NULL,
    outcome       text NOT NULL DEFAULT '' CONSTRAINT upload_outcome_is_known CHECK (outcome IN ('', 'imported', 'repeated')),
    content       bytea NOT NULL
);
CREATE INDEX uploads_by_batch ON uploads (batch);

-- What people have said of the columns and words of outside books. Later rows amend earlier ones, and all amend the mapping file.
CREATE TABLE mapping_choices (
    id     bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    at     timestamptz NOT NULL,
    author text NOT NULL,
    choice json NOT NULL
);
CREATE TRIGGER mapping_choices_are_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON mapping_choices EXECUTE FUNCTION refuse();

-- A finished pass's result without its long lists. It can always be made again from the result.
CREATE TABLE run_briefs (
    run_id    bigint PRIMARY KEY REFERENCES runs,
    brief     json NOT NULL,
    pairables json NOT NULL
);
