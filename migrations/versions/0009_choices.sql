ALTER TABLE people
    ADD fixed_language text,
    ADD voice text CHECK (voice IN ('on', 'off', 'always')),
    ALTER fixed_language SET STATISTICS 0,
    ALTER voice SET STATISTICS 0;

ALTER TABLE threads ADD is_closed boolean NOT NULL DEFAULT false;  -- by /new
CREATE INDEX closed_threads ON threads (person_id, ended_at) WHERE is_closed;

ALTER TABLE reminders
    DROP CONSTRAINT reminders_repeat_check,
    ADD CHECK (repeat IN ('minute', 'hour', 'day', 'week', 'month', 'year')),
    ADD zone text,  -- of `starts`, `times` and `until`; with none, the person's
    ADD months integer[] NOT NULL DEFAULT '{}' CHECK (1 <= ALL (months) AND 12 >= ALL (months)),
    ADD month_days integer[] NOT NULL DEFAULT '{}' CHECK (0 <> ALL (month_days)),
    ADD positions integer[] NOT NULL DEFAULT '{}',
    ADD times time[] NOT NULL DEFAULT '{}',
    ADD until timestamp,
    ADD is_routine boolean NOT NULL DEFAULT false,
    ADD sent_at timestamptz,  -- the last time
    ALTER zone SET STATISTICS 0;

ALTER TABLE inbox
    ADD routine_id bigint REFERENCES reminders ON DELETE CASCADE,
    ADD is_again boolean NOT NULL DEFAULT false;  -- by /retry, so it has been queued for learning before

ALTER TABLE outbox ADD is_spoken boolean NOT NULL DEFAULT false;  -- `file` is then its sound, once that is made

ALTER TABLE confirmations
    ADD key text NOT NULL DEFAULT left(md5(gen_random_uuid()::text), 8),  -- by which a button names it
    ALTER key SET STATISTICS 0;

-- A platform is given only the key, and a press stands for typing the command.
CREATE TABLE buttons (
    key text PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    outbox_key text NOT NULL,  -- of the message that it is under
    line smallint NOT NULL,
    label text NOT NULL,
    command text NOT NULL,
    pressed_at timestamptz,
    expires_at timestamptz NOT NULL
);
CREATE INDEX buttons_by_message ON buttons (outbox_key);
CREATE INDEX buttons_by_person ON buttons (person_id);
ALTER TABLE buttons
    ALTER key SET STATISTICS 0, ALTER outbox_key SET STATISTICS 0,
    ALTER label SET STATISTICS 0, ALTER command SET STATISTICS 0;

-- Learning from what was imported, or undoing an import, as it was asked for in a chat.
CREATE TABLE import_jobs (
    person_id bigint PRIMARY KEY REFERENCES people ON DELETE CASCADE,
    platform text NOT NULL,
    address text NOT NULL,
    undoes bigint,  -- an import; with none, the job is to learn
    failures integer NOT NULL DEFAULT 0,
    due_at timestamptz NOT NULL DEFAULT now()
);
ALTER TABLE import_jobs ALTER platform SET STATISTICS 0, ALTER address SET STATISTICS 0;
