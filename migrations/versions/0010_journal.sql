-- The imported chat that a thread is a part of, as a hash, since a key can hold a name. An importer cuts a chat
-- between people at its silences, and ends each piece's key with a time. It is empty for talk with the bot.
CREATE FUNCTION chat_of(import_key text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE
        WHEN import_key ~ '^(whatsapp|telegram|discord|mcp):' THEN md5(regexp_replace(import_key, ' -?\d+$', ''))
        WHEN import_key ~ '^(chatgpt|claude):' THEN md5(import_key)
        ELSE ''
    END;

ALTER TABLE threads ADD chat text NOT NULL DEFAULT '', ALTER chat SET STATISTICS 0;
UPDATE threads SET chat = chat_of(import_key) WHERE import_key IS NOT NULL;
CREATE INDEX threads_by_chat ON threads (person_id, chat, ended_at);
CREATE INDEX messages_by_speaker ON messages (person_id, speaker) WHERE role = 'other';

-- A line of a prompt, as it read then. Most are in many prompts, and are kept once.
CREATE TABLE trace_lines (
    key bigint PRIMARY KEY,  -- a hash of its person, section, text and source
    person_id bigint NOT NULL REFERENCES people ON DELETE CASCADE,
    section text NOT NULL,
    text text NOT NULL,
    source_id bigint,  -- its fact or lesson, which may be gone
    first_at timestamptz,  -- it is erased with any message from between these
    last_at timestamptz
);
CREATE INDEX trace_lines_by_person ON trace_lines (person_id);
ALTER TABLE trace_lines ALTER section SET STATISTICS 0, ALTER text SET STATISTICS 0;

ALTER TABLE traces
    ADD line_keys bigint[] NOT NULL DEFAULT '{}',
    ADD asked_ids bigint[] NOT NULL DEFAULT '{}';
