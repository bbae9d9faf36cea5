CREATE TABLE people (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    name_key text NOT NULL UNIQUE,  -- case-folded by the application, whatever the database's locale
    is_owner boolean NOT NULL DEFAULT false,
    timezone text,
    language text,
    consolidated_at timestamptz,
    companion_name text,  -- what they call the bot
    manner text,  -- and how they have asked it to talk
    wants_checkins boolean,
    quiet_from time,
    quiet_until time,
    checked_in_at timestamptz
);
CREATE UNIQUE INDEX one_owner ON people (is_owner) WHERE is_owner;

CREATE TABLE leases (
    person_id bigint REFERENCES people ON DELETE CASCADE,
    work text,
    token bigint NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (person_id, work),
    UNIQUE (person_id, work, token)  -- makes the token a key: a commit's row lock then bars a takeover, not a renewal
);

-- The person is indexed as one more term, so that a search never reads other people's rows.
CREATE FUNCTION owned_terms(person_id bigint, terms tsvector) RETURNS tsvector
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN terms || array_to_tsvector(ARRAY['@' || person_id::text]);

CREATE TABLE threads (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    import_key text,  -- what the imported file called it; without one, silence ends the thread
    started_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    title text,
    summary text,
    terms tsvector,  -- of the title and summary
    summarised_until timestamptz,  -- where it ended then; it may have gone on since
    summary_failures integer NOT NULL DEFAULT 0,
    UNIQUE (person_id, import_key)
);
CREATE INDEX threads_by_term ON threads USING gin (owned_terms(person_id, terms));
CREATE INDEX threads_by_end ON threads (person_id, ended_at);

CREATE TABLE imports (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    origin text NOT NULL,  -- a hash of where it came from
    formats text NOT NULL,
    at timestamptz NOT NULL,
    is_finished boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX one_unfinished_import ON imports (origin) WHERE NOT is_finished;

CREATE TABLE messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    thread_id bigint NOT NULL REFERENCES threads ON DELETE CASCADE,
    account_id bigint,
    at timestamptz NOT NULL,
    role text NOT NULL CHECK (role IN ('user', 'assistant', 'other')),
    origin text NOT NULL
        CHECK (origin IN ('typed', 'transcribed', 'photo', 'forwarded', 'imported', 'noted', 'scheduled')),
    import_id bigint REFERENCES imports,
    platform text,
    speaker text,
    import_key text,
    text text NOT NULL,
    quoted text,  -- the words that it replies to, which may be anyone's
    terms tsvector NOT NULL,
    words integer NOT NULL,
    asks real NOT NULL,  -- the share of it that is questions
    tells_time boolean NOT NULL,
    tells_number boolean NOT NULL,
    about_self boolean NOT NULL,
    is_aside boolean NOT NULL  -- left out of the recent window: a note, said elsewhere, or refused by the model
);
CREATE INDEX messages_by_time ON messages (person_id, at, id);
CREATE INDEX messages_in_window ON messages (person_id, at, id) WHERE NOT is_aside;
CREATE INDEX messages_by_import ON messages (import_id) WHERE import_id IS NOT NULL;
CREATE INDEX messages_by_platform ON messages (person_id, lower(platform), at) WHERE platform IS NOT NULL;
CREATE INDEX messages_by_thread ON messages (thread_id, at, id);
CREATE UNIQUE INDEX messages_imported_once ON messages (person_id, import_key) WHERE import_key IS NOT NULL;

CREATE INDEX messages_by_term ON messages USING gin (owned_terms(person_id, terms))
    WITH (gin_pending_list_limit = 256);

CREATE TABLE earlier_texts (
    message_id bigint NOT NULL REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    edited_at timestamptz NOT NULL,
    text text NOT NULL
);
CREATE INDEX earlier_texts_by_message ON earlier_texts (message_id);

-- The photo or voice note that a message's text stands for.
CREATE TABLE media (
    message_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    extension text NOT NULL CHECK (extension ~ '^[a-z0-9]{1,5}$'),
    content bytea NOT NULL
);
CREATE INDEX media_by_person ON media (person_id);

-- What BM25 needs to know of each person's archive. Triggers keep it true, whoever writes.
CREATE TABLE archive_sizes (
    person_id bigint PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    messages bigint NOT NULL,
    words bigint NOT NULL
);

CREATE TABLE term_counts (
    person_id bigint REFERENCES people ON DELETE CASCADE,
    term text COLLATE "C",
    messages integer NOT NULL,
    PRIMARY KEY (person_id, term)
) WITH (fillfactor = 70);

CREATE FUNCTION count_terms() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    -- The size goes first: its row lock makes one person's writers take turns, so they cannot deadlock.
    IF TG_OP <> 'INSERT' THEN
        UPDATE archive_sizes size
        SET messages = size.messages - lost.messages, words = size.words - lost.words
        FROM (SELECT person_id, count(*) AS messages, sum(words) AS words FROM removed GROUP BY 1) lost
        WHERE size.person_id = lost.person_id;

        MERGE INTO term_counts counted
        USING (
            SELECT person_id, term, count(*) AS messages
            FROM removed, unnest(tsvector_to_array(terms)) term GROUP BY 1, 2
        ) lost ON counted.person_id = lost.person_id AND counted.term = lost.term
        WHEN MATCHED AND counted.messages = lost.messages THEN DELETE
        WHEN MATCHED THEN UPDATE SET messages = counted.messages - lost.messages;
    END IF;
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO archive_sizes AS size SELECT person_id, count(*), sum(words) FROM added GROUP BY 1
        ON CONFLICT (person_id) DO UPDATE
        SET messages = size.messages + excluded.messages, words = size.words + excluded.words;

        INSERT INTO term_counts AS counted
        SELECT person_id, term, count(*) FROM added, unnest(tsvector_to_array(terms)) term GROUP BY 1, 2
        ON CONFLICT (person_id, term) DO UPDATE SET messages = counted.messages + excluded.messages;
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER count_inserted AFTER INSERT ON messages
    REFERENCING NEW TABLE AS added EXECUTE FUNCTION count_terms();
CREATE TRIGGER count_updated AFTER UPDATE ON messages
    REFERENCING OLD TABLE AS removed NEW TABLE AS added EXECUTE FUNCTION count_terms();
CREATE TRIGGER count_deleted AFTER DELETE ON messages
    REFERENCING OLD TABLE AS removed EXECUTE FUNCTION count_terms();

CREATE TABLE embedding_models (
    id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL UNIQUE,
    dimensions integer,  -- known from its first vector
    is_current boolean NOT NULL DEFAULT false
);
CREATE UNIQUE INDEX one_current_model ON embedding_models (is_current) WHERE is_current;

CREATE TABLE vectors (
    message_id bigint REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    model_id integer NOT NULL REFERENCES embedding_models,
    part smallint,  -- 0 is the message's opening as a whole; its sentences or passages follow
    embedding halfvec NOT NULL,  -- of any size, so that the model can change
    PRIMARY KEY (message_id, model_id, part)
);
CREATE INDEX vectors_by_person ON vectors (person_id, model_id);
-- A large archive also gets an HNSW index of its own, from memory/vector_index.py.

-- Work still owed to a message is a row of its own, so that the message is never rewritten.
CREATE TABLE unembedded (
    message_id bigint PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    due_at timestamptz NOT NULL DEFAULT now(),  -- put off while a process is at it
    is_changed boolean NOT NULL DEFAULT false  -- so that process may have an earlier text
);

-- What is left of a forgotten message, so that an import cannot bring it back.
CREATE FUNCTION fingerprint(words text) RETURNS bytea LANGUAGE sql STABLE PARALLEL SAFE
    RETURN sha256(convert_to(btrim(words, E' \t\r\n'), 'UTF8'));

CREATE TABLE tombstones (
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    at timestamptz NOT NULL,
    of_text bytea NOT NULL,
    of_import_key bytea
);
CREATE INDEX tombstones_by_text ON tombstones (person_id, of_text, at);
CREATE INDEX tombstones_by_key ON tombstones (person_id, of_import_key) WHERE of_import_key IS NOT NULL;

-- Talk that is off the record. Nothing that reads the archive reads these.
CREATE TABLE private_talks (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    is_open boolean NOT NULL DEFAULT true,  -- a closed one is erased once its last message is answered
    last_at timestamptz NOT NULL,
    lapsed_at timestamptz  -- when silence ended it; a message sent before that is private, however late it comes
);

CREATE TABLE private_messages (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    talk_id bigint NOT NULL REFERENCES private_talks ON DELETE CASCADE,
    at timestamptz NOT NULL,
    role text NOT NULL CHECK (role IN ('user', 'assistant')),
    origin text NOT NULL,
    text text NOT NULL,
    quoted text
);
