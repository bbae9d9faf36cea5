CREATE TABLE unlearned (
    message_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    at timestamptz NOT NULL,  -- the message's
    -- Workers take only what is live. The rest costs more, and waits for `kenang import --learn` or `relearn`.
    lane text NOT NULL CHECK (lane IN ('live', 'imported', 'again')),
    failures integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX unlearned_by_person ON unlearned (lane, person_id, at, message_id);

CREATE TABLE token_use (
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    at timestamptz NOT NULL,
    purpose text NOT NULL,
    model text NOT NULL,
    read integer NOT NULL,
    written integer NOT NULL
);
CREATE INDEX token_use_by_time ON token_use (person_id, at);

-- Layer 2. A statement is what one message said; claims are worked out from the statements.

CREATE DOMAIN claim_type AS text CHECK (VALUE IN (
    'identity', 'relationship', 'preference', 'project', 'decision', 'event', 'goal', 'health', 'possession'
));

CREATE TABLE claims (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    type claim_type NOT NULL,
    subject text NOT NULL,
    subject_key text NOT NULL,  -- the entity. Where it equals another claim's value_key, the two are joined.
    attribute text NOT NULL,
    value text NOT NULL,
    value_key text NOT NULL,
    first_day date,  -- the days that its words named
    last_day date,
    confidence double precision NOT NULL CHECK (confidence BETWEEN 0 AND 1),
    quote text NOT NULL,  -- from its latest statement
    said_at timestamptz NOT NULL,
    platform text,
    valid_from timestamptz NOT NULL,
    valid_until timestamptz CHECK (valid_until >= valid_from),
    ending text CHECK (ending IN ('replaced', 'ended', 'passed', 'wrong', 'retired')),
    expires_at timestamptz,  -- for a plan: when its day is over
    rank smallint NOT NULL,  -- how much it belongs in every prompt; 0 most
    is_tidy boolean NOT NULL DEFAULT false,  -- consolidation has seen it
    terms tsvector NOT NULL,
    CHECK ((ending IS NULL) = (valid_until IS NULL))
);
CREATE INDEX claims_by_term ON claims USING gin (owned_terms(person_id, terms)) WITH (fastupdate = off);
CREATE INDEX claims_by_subject ON claims (person_id, subject_key, attribute);
CREATE INDEX current_claims ON claims (person_id, rank, said_at) WHERE ending IS NULL;

CREATE TABLE statements (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    message_id bigint REFERENCES messages ON DELETE CASCADE,
    accepted_id bigint REFERENCES messages ON DELETE CASCADE,  -- the bot's proposal, for a decision
    claim_id bigint REFERENCES claims ON DELETE SET NULL,  -- the claim that it supports
    at timestamptz NOT NULL,
    effect text NOT NULL CHECK (effect IN ('holds', 'replaces', 'ends', 'denies', 'retires')),
    type claim_type NOT NULL,
    subject text NOT NULL,
    subject_key text NOT NULL,
    attribute text NOT NULL,
    value text NOT NULL,
    value_key text NOT NULL,
    first_day date,
    last_day date,
    quote text NOT NULL,
    is_kept boolean NOT NULL,  -- the owner wrote or ruled on it, so nothing automatic rewrites it
    CHECK (message_id IS NOT NULL OR effect IN ('denies', 'retires'))
);
CREATE INDEX statements_by_subject ON statements (person_id, subject_key, attribute);
CREATE INDEX endings_by_subject ON statements (person_id, subject_key) WHERE effect = 'ends';
CREATE INDEX statements_by_message ON statements (message_id);
CREATE INDEX statements_by_proposal ON statements (accepted_id) WHERE accepted_id IS NOT NULL;
CREATE INDEX statements_by_claim ON statements (claim_id);

-- Layer 3: lessons.

CREATE TABLE lessons (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    mistake text NOT NULL,
    rule text NOT NULL,
    is_instruction boolean NOT NULL,  -- about behaviour or tone, rather than a fact
    replaced_by bigint REFERENCES lessons ON DELETE SET NULL,
    pinned boolean,  -- the owner's choice; without one, importance decides
    dropped_at timestamptz,
    is_kept boolean NOT NULL DEFAULT false,  -- the owner ruled on it, so nothing automatic rewrites it
    is_tidy boolean NOT NULL DEFAULT false,
    terms tsvector NOT NULL
);
CREATE INDEX lessons_by_person ON lessons (person_id);

CREATE TABLE lesson_sources (
    lesson_id bigint REFERENCES lessons ON DELETE CASCADE,
    message_id bigint REFERENCES messages ON DELETE CASCADE,  -- the correction
    mistake_id bigint REFERENCES messages ON DELETE SET NULL,  -- the reply that it corrected
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    at timestamptz NOT NULL,
    importance integer NOT NULL CHECK (importance BETWEEN 1 AND 5),
    quote text NOT NULL,
    PRIMARY KEY (lesson_id, message_id)
);
CREATE INDEX lesson_sources_by_message ON lesson_sources (message_id);
CREATE INDEX lesson_sources_by_mistake ON lesson_sources (mistake_id);

-- Layer 4: state. It is the readings of each exchange, folded in time order.

CREATE TABLE readings (
    message_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    at timestamptz NOT NULL,
    feelings text[] NOT NULL,
    topic text,
    casual boolean NOT NULL
);
CREATE INDEX readings_by_time ON readings (person_id, at);
CREATE INDEX casual_readings ON readings (person_id, at) WHERE casual;

CREATE TABLE state (
    person_id bigint PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    as_of timestamptz NOT NULL,
    levels double precision[] NOT NULL  -- in the order of memory.channels.CHANNELS
        CHECK (cardinality(levels) = 8 AND 0 <= ALL (levels) AND 1 >= ALL (levels))
);

-- What each reply was given. It holds ids and no text, so what is forgotten is gone from here too.
CREATE TABLE traces (
    reply_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    lesson_ids bigint[] NOT NULL,
    claim_ids bigint[] NOT NULL,
    channels text[] NOT NULL,
    recalled_ids bigint[] NOT NULL,
    recent_ids bigint[] NOT NULL,
    passage_ids bigint[] NOT NULL DEFAULT '{}'
);
CREATE INDEX traces_by_person ON traces (person_id, reply_id);

CREATE TABLE projects (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    name text NOT NULL,
    entered_at timestamptz  -- the latest is the active one
);
CREATE INDEX projects_by_person ON projects (person_id);

CREATE TABLE pins (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    project_id bigint NOT NULL REFERENCES projects ON DELETE CASCADE,
    text text NOT NULL
);
CREATE INDEX pins_by_project ON pins (project_id);

CREATE TABLE documents (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    project_id bigint REFERENCES projects ON DELETE CASCADE,  -- with none, it is always at hand
    name text NOT NULL,
    at timestamptz NOT NULL
);
CREATE INDEX documents_by_person ON documents (person_id);

-- A document's whole text, in order.
CREATE TABLE passages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    document_id bigint NOT NULL REFERENCES documents ON DELETE CASCADE,
    number integer NOT NULL,
    page integer,
    text text NOT NULL,
    terms tsvector NOT NULL,
    model_id integer NOT NULL DEFAULT 0,  -- of its vector; 0 until it has one
    embedding halfvec
);
CREATE INDEX passages_by_document ON passages (document_id, number);
CREATE INDEX passages_by_model ON passages (model_id);

CREATE TABLE reminders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    text text NOT NULL,
    set_at timestamptz NOT NULL,
    due_at timestamptz,  -- none, once it is over or cancelled
    repeat text CHECK (repeat IN ('day', 'week', 'month', 'year')),
    every integer NOT NULL CHECK (every BETWEEN 1 AND 999),
    weekdays integer[] NOT NULL CHECK (1 <= ALL (weekdays) AND 7 >= ALL (weekdays)),
    starts timestamp NOT NULL  -- on the wall's clock, by which it repeats
);
CREATE INDEX reminders_due ON reminders (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX reminders_by_person ON reminders (person_id);
