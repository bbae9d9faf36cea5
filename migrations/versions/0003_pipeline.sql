CREATE TABLE accounts (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    platform text NOT NULL,
    sender text NOT NULL,
    name text NOT NULL,
    address text NOT NULL,
    last_incoming_id text,  -- where catching up after downtime begins
    last_at timestamptz,
    is_blocking boolean NOT NULL DEFAULT false,  -- the platform refuses what we send it
    attached boolean NOT NULL DEFAULT true  -- a detached account stays, since its messages name it
);
CREATE UNIQUE INDEX attached_once ON accounts (platform, sender) WHERE attached;
CREATE INDEX accounts_by_person ON accounts (person_id);

ALTER TABLE messages ADD FOREIGN KEY (account_id) REFERENCES accounts ON DELETE SET NULL;
CREATE INDEX messages_by_account ON messages (account_id) WHERE account_id IS NOT NULL;

CREATE TABLE link_codes (
    digest text PRIMARY KEY,  -- SHA-256: reading this table opens nobody's memory
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    expires_at timestamptz NOT NULL
);

-- How often an account did something that is rationed, in its current window.
CREATE TABLE rations (
    platform text,
    sender text,
    name text,
    used integer NOT NULL,
    resets_at timestamptz NOT NULL,
    PRIMARY KEY (platform, sender, name)
);

CREATE TABLE confirmations (
    platform text,
    address text,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    action text NOT NULL,
    argument text NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (platform, address)
);

CREATE TABLE platforms (
    platform text PRIMARY KEY,
    username text NOT NULL,
    largest_file bigint NOT NULL,  -- that it takes from the bot, in bytes
    heard_at timestamptz  -- the last successful poll or heartbeat
);

-- What is wrong now. The owner is told when a row appears.
CREATE TABLE troubles (
    kind text PRIMARY KEY,
    detail text NOT NULL,
    since timestamptz NOT NULL
);

-- Every message that was accepted, with no text, so that one delivered again, edited or deleted is known.
CREATE TABLE receipts (
    platform text,
    incoming_id text,
    message_id bigint REFERENCES messages ON DELETE SET NULL,
    private_id bigint REFERENCES private_messages ON DELETE SET NULL,
    document_id bigint REFERENCES documents ON DELETE SET NULL,
    PRIMARY KEY (platform, incoming_id)
);
CREATE INDEX receipts_by_message ON receipts (message_id) WHERE message_id IS NOT NULL;
CREATE INDEX receipts_by_document ON receipts (document_id) WHERE document_id IS NOT NULL;
CREATE INDEX receipts_by_private_message ON receipts (private_id) WHERE private_id IS NOT NULL;

-- What is still unanswered. A row is a message, a bare attachment, or a command, which is never archived.
CREATE TABLE inbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    account_id bigint REFERENCES accounts ON DELETE CASCADE,
    platform text NOT NULL,
    address text NOT NULL,
    incoming_id text NOT NULL,
    message_id bigint REFERENCES messages ON DELETE CASCADE,
    private_id bigint REFERENCES private_messages ON DELETE CASCADE,
    command text,
    file_kind text,  -- of what came with it, until that has been read
    file_name text,
    file_reference text,  -- on its platform, until it has been fetched
    file bytea,
    arrived_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    failures integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now(),
    CHECK (num_nonnulls(message_id, private_id, command) <= 1)
);
CREATE INDEX inbox_by_person ON inbox (person_id, id);

-- What is still undelivered.
CREATE TABLE outbox (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint REFERENCES people ON DELETE CASCADE,  -- nobody, for a stranger's refusal
    platform text NOT NULL,
    address text NOT NULL,
    key text NOT NULL DEFAULT left(md5(gen_random_uuid()::text), 16),
    text text NOT NULL,
    markdown boolean NOT NULL,
    picture bytea,  -- a PNG, shown with the last piece of the text
    file_name text,
    file bytea,  -- or something to download
    answers text,
    is_error boolean NOT NULL,
    pieces_sent integer NOT NULL DEFAULT 0,
    tried_at timestamptz,  -- when the next piece may have gone out, with no answer to say so
    failures integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX outbox_by_address ON outbox (platform, address, id);

-- A chat export that was sent to the bot, until it is imported or its question lapses.
CREATE TABLE uploads (
    person_id bigint PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    platform text NOT NULL,
    address text NOT NULL,
    incoming_id text NOT NULL,
    name text NOT NULL,
    content bytea NOT NULL,
    me text,
    dates text,
    expires_at timestamptz  -- none, once it is confirmed
);

-- A sign-in link to the memory page, or the browser that used one.
CREATE TABLE web_keys (
    digest text PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    is_link boolean NOT NULL,
    expires_at timestamptz NOT NULL
);
