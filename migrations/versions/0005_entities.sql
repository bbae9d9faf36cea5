-- The people and things that facts are about. A statement's subject_key is "user" or an entity's key, and its
-- value_key is one where the value is an entity. The name and the label are worked out from the statements.
CREATE TABLE entities (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    key text NOT NULL CHECK (key ^@ '@'),  -- random, so it holds no name and is the same in every export
    kind text NOT NULL CHECK (kind IN ('person', 'pet', 'place', 'project', 'thing')),
    name text NOT NULL,
    label text NOT NULL,  -- the name, with the relation where that is needed to tell who is meant
    UNIQUE (person_id, key)
);
CREATE INDEX entities_by_name ON entities (person_id, lower(name));
CREATE INDEX claims_by_value ON claims (person_id, value_key) WHERE value_key ^@ '@';
CREATE INDEX statements_by_value ON statements (person_id, value_key) WHERE value_key ^@ '@';
DROP INDEX endings_by_subject;

ALTER TABLE statements
    DROP CONSTRAINT statements_effect_check,
    ADD CONSTRAINT statements_effect_check
        CHECK (effect IN ('holds', 'replaces', 'outdates', 'ends', 'denies', 'retires', 'restores', 'names')),
    DROP CONSTRAINT statements_check;  -- an edit of any effect has no message
CREATE INDEX renamings ON statements (person_id, at) WHERE effect = 'names';
CREATE INDEX struck_claims ON claims (person_id, valid_until) WHERE ending IN ('wrong', 'retired');

ALTER TABLE lessons ADD topic text NOT NULL DEFAULT '', ADD is_edited boolean NOT NULL DEFAULT false;

-- The rows that the owner's last change touched, as they were, so that it can be undone.
CREATE TABLE last_changes (
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    statement_id bigint REFERENCES statements ON DELETE CASCADE,
    lesson_id bigint REFERENCES lessons ON DELETE CASCADE,
    before jsonb,  -- none, if the change added it
    mentioned jsonb  -- a statement's entities, which the change may have left with no statement
);
CREATE INDEX last_changes_by_person ON last_changes (person_id);
CREATE INDEX last_changes_by_statement ON last_changes (statement_id);

-- These hold the words to forget, where a whole selection is now wanted.
DELETE FROM confirmations WHERE action = 'forget';

-- How many messages a model was given, and how many of its proposals were kept or rejected. It holds no words.
CREATE TABLE outcomes (
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    outcome text NOT NULL,
    count integer NOT NULL,
    expires_at timestamptz NOT NULL
);
CREATE INDEX outcomes_by_person ON outcomes (person_id, expires_at);

-- What an earlier release made of their messages could be bettered, and the owner has not been told so.
ALTER TABLE people ADD should_relearn boolean NOT NULL DEFAULT false;
UPDATE people SET should_relearn = true WHERE EXISTS (SELECT FROM token_use WHERE person_id = id);

-- Until now an entity's key was its name, an ending could find its fact under another attribute, and an edit
-- quoted itself as if it had been said.
-- Importing an export of version 1 calls this too.
CREATE FUNCTION upgrade_statements(person bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    pets text[] := ARRAY['dog', 'cat', 'bird', 'rabbit'];
    roles text[] := pets || ARRAY[
        'wife', 'husband', 'partner', 'mother', 'father', 'child', 'son', 'daughter', 'sister', 'brother',
        'older sibling', 'younger sibling', 'friend', 'parents', 'grandmother', 'grandfather', 'aunt', 'uncle',
        'cousin', 'boss', 'colleague', 'neighbour', 'roommate'
    ];
BEGIN
    WITH edits AS (
        UPDATE statements edit SET quote = '' FROM messages
        WHERE edit.person_id = person AND messages.id = message_id AND origin = 'noted' AND EXISTS (
            SELECT FROM statements ruling
            WHERE (ruling.person_id, ruling.subject_key, ruling.attribute, ruling.at, ruling.effect)
                = (person, edit.subject_key, edit.attribute, edit.at, 'denies') AND ruling.message_id IS NULL
        )
        RETURNING claim_id, edit.at
    )
    UPDATE claims SET quote = '' FROM edits WHERE (id, said_at) = (claim_id, at);
    UPDATE lessons SET is_edited = true  -- it was neither pinned nor dropped, so it was reworded
    WHERE person_id = person AND is_kept AND pinned IS NULL AND dropped_at IS NULL;

    INSERT INTO statements (
        person_id, message_id, at, is_kept, effect, type, subject, subject_key, attribute, value, value_key, quote
    )
    SELECT DISTINCT ON (claim.id) person, said.message_id, said.at, said.is_kept, 'ends', claim.type,
        said.subject, claim.subject_key, claim.attribute, claim.value, claim.value_key, said.quote
    FROM claims claim JOIN statements said USING (person_id, subject_key)
    WHERE person_id = person AND claim.ending = 'ended' AND (said.effect, said.at) = ('ends', claim.valid_until)
        AND NOT EXISTS (
            SELECT FROM statements exact
            WHERE (exact.person_id, exact.subject_key, exact.attribute, exact.value_key, exact.effect, exact.at)
                = (person, claim.subject_key, claim.attribute, claim.value_key, 'ends', claim.valid_until)
        )
    ORDER BY claim.id, said.id;

    WITH subjects AS (
        SELECT subject_key AS old, subject AS name, subject_key AS role, type, at, 2 AS place
        FROM statements WHERE person_id = person AND subject_key <> 'user' AND NOT subject_key ^@ '@'
    ), links AS (
        SELECT value_key AS old, value AS name, attribute AS role, type, at, (effect NOT IN ('holds', 'replaces'))::int
        FROM statements
        WHERE person_id = person AND value_key <> '' AND NOT value_key ^@ '@' AND (
            attribute = ANY(roles)
            OR subject_key = 'user' AND type IN ('relationship', 'project')
                AND value_key IN (SELECT old FROM subjects)
        )
    ), found AS (
        SELECT old, (array_agg(name ORDER BY place, at DESC))[1] AS name, CASE
            WHEN bool_or(role = ANY(pets)) THEN 'pet'
            WHEN bool_or(role = ANY(roles)) THEN 'person'
            WHEN bool_or(type = 'project') THEN 'project'
            ELSE 'thing'
        END AS kind
        FROM (TABLE subjects UNION ALL TABLE links) mentions GROUP BY old
    ), keyed AS MATERIALIZED (
        SELECT *, coalesce(
            (SELECT min(key) FROM entities WHERE person_id = person AND lower(entities.name) = lower(found.name)),
            '@' || left(md5(gen_random_uuid()::text), 16)
        ) AS key
        FROM found
    ), linked AS (
        SELECT DISTINCT role, old, key FROM links JOIN keyed USING (old)
    ), added AS (
        INSERT INTO entities (person_id, key, kind, name, label)
        SELECT person, key, kind, name, name FROM keyed ORDER BY old ON CONFLICT DO NOTHING
    ), moved AS (
        UPDATE claims SET (subject_key, value_key) = (
            SELECT coalesce(about.key, subject_key), coalesce(linked.key, value_key) FROM (SELECT) always
            LEFT JOIN keyed about ON about.old = subject_key
            LEFT JOIN linked ON (linked.role, linked.old) = (attribute, value_key)
        )
        WHERE person_id = person
    )
    UPDATE statements SET (subject_key, value_key) = (
        SELECT coalesce(about.key, subject_key), coalesce(linked.key, value_key) FROM (SELECT) always
        LEFT JOIN keyed about ON about.old = subject_key
        LEFT JOIN linked ON (linked.role, linked.old) = (attribute, value_key)
    )
    WHERE person_id = person;

    -- An owner's ruling that an export repeats can only be recognised now that it has the same keys.
    DELETE FROM statements again USING statements first
    WHERE again.person_id = person AND again.message_id IS NULL AND first.message_id IS NULL AND first.id < again.id
        AND (first.person_id, first.subject_key, first.attribute, first.value_key, first.effect, first.at)
            = (person, again.subject_key, again.attribute, again.value_key, again.effect, again.at);
END
$$;
SELECT upgrade_statements(id) FROM people;
