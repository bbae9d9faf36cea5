-- The summary of a month, or of how things have gone with someone.
CREATE TABLE overviews (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    key text NOT NULL,  -- a month, as in "2026-03", or an entity's key
    text text NOT NULL,
    first_at timestamptz NOT NULL,
    last_at timestamptz NOT NULL,
    thread_ids bigint[] NOT NULL,  -- its sources
    digest text NOT NULL,  -- of those as they were, so that a change shows
    UNIQUE (person_id, key)
);

ALTER TABLE imports ADD may_summarise boolean NOT NULL DEFAULT false;  -- the owner has seen the cost
ALTER TABLE token_use ADD cached integer NOT NULL DEFAULT 0;  -- of those read
ALTER TABLE traces ADD thread_ids bigint[] NOT NULL DEFAULT '{}', ADD overview_ids bigint[] NOT NULL DEFAULT '{}';

-- What a person was told of a file that could not be read, for the model to know too.
CREATE TABLE unread_files (
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    notice text NOT NULL,
    expires_at timestamptz NOT NULL
);

CREATE INDEX plans_by_day ON claims (person_id, last_day) WHERE expires_at IS NOT NULL;
