"""The memory's own tables. `bot/store/tables.py` adds the bot's."""

from memory.database.tables.policies import (
    ByCode,
    ByTrigger,
    Cascade,
    Copy,
    Delete,
    DeleteMatching,
    JsonLines,
    Move,
    Skip,
    Update,
    UpdateMatching,
)
from memory.database.tables.registry import PersonTable, Registry, Table

_FACT = "type subject subject_key attribute value value_key first_day last_day quote"
_OF_MESSAGE = {"message_id": "messages"}
_OF_PROJECT = {"project_id": "projects"}
_CLEAR_SPEAKER = """
    speaker = NULL, terms = ts_delete(
        terms, ARRAY(SELECT term FROM unnest(tsvector_to_array(terms)) term WHERE term ^@ 'by:')
    )
"""
# An id that a file's writer chose can have words. One that an app or an importer made up cannot.
_CHOSEN_KEY = r"CASE WHEN import_key !~ '^(~|chatgpt:|claude:|discord:|telegram:\d+:)' THEN import_key END"

_EXPORTER = ByCode("lifecycle.exports.write")
_FORGET_PLAN = ByCode("lifecycle.forgetting.planning.find")  # follows messages to what was learned from them
_ERASE_MESSAGES = ByCode("lifecycle.forgetting.erasing.erase_messages")
_DELETE_TEXT = DeleteMatching("text", is_previewed=True, has_tombstone=True)
_NUMBER_FOR_NAME = UpdateMatching("name", "name = '#' || id", is_previewed=True, has_tombstone=True)
_REBUILD_STATE = ByCode("state.rebuild")
_REVOKE_LEASES = ByCode("database.leases.revoke")
_COUNT_TERMS = ByTrigger("count_terms")
_MADE_AGAIN = Skip("it is worked out again as messages are imported")
_OFF_THE_RECORD = Skip("it is off the record")
_NO_WORDS = Skip("it holds nobody's words")

MEMORY_TABLES = Registry(
    PersonTable(
        name="people",
        merge=ByCode("lifecycle.merge.merge"),
        export=_EXPORTER,
        forget_words=(
            UpdateMatching("companion_name", "companion_name = NULL", is_previewed=True, has_tombstone=True),
            UpdateMatching("manner", "manner = NULL", is_previewed=True, has_tombstone=True),
        ),
        forget_everything=Update("companion_name = NULL, manner = NULL"),
        backup=Copy(),
        person_column="id",
    ),
    PersonTable(
        name="leases",
        merge=_REVOKE_LEASES,
        export=Skip("it is about work in flight"),
        forget_words=(_REVOKE_LEASES,),
        forget_everything=_REVOKE_LEASES,
        backup=Skip("it is about work in flight"),
    ),
    # The archive
    Table(name="imports", backup=Copy()),
    Table(name="embedding_models", backup=Copy()),
    PersonTable(
        name="threads",
        merge=Move(unique="import_key"),
        export=_EXPORTER,
        forget_words=(
            _FORGET_PLAN,
            UpdateMatching("import_key", "import_key = md5(import_key)"),
        ),
        forget_everything=_ERASE_MESSAGES,
        backup=Copy(),
    ),
    PersonTable(
        name="messages",
        merge=Move(unique="import_key"),
        export=_EXPORTER,
        forget_words=(
            _FORGET_PLAN,
            UpdateMatching("quoted", "quoted = NULL"),
            UpdateMatching("speaker", _CLEAR_SPEAKER, is_previewed=True),
            UpdateMatching(_CHOSEN_KEY, "import_key = md5(import_key)"),  # importers look for that too
        ),
        forget_everything=_ERASE_MESSAGES,
        backup=Copy(),
    ),
    PersonTable(
        name="earlier_texts",
        merge=Move(),
        export=JsonLines(fields="message_id edited_at text", references=_OF_MESSAGE),
        forget_words=(DeleteMatching("text", is_previewed=True), Cascade("messages")),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="media",
        merge=Move(),
        export=_EXPORTER,
        forget_words=(Cascade("messages"),),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="archive_sizes",
        merge=_COUNT_TERMS,
        export=_MADE_AGAIN,
        forget_words=(_COUNT_TERMS,),
        forget_everything=_COUNT_TERMS,
        backup=_COUNT_TERMS,
    ),
    PersonTable(
        name="term_counts",
        merge=_COUNT_TERMS,
        export=_MADE_AGAIN,
        forget_words=(_COUNT_TERMS,),
        forget_everything=_COUNT_TERMS,
        backup=_COUNT_TERMS,
    ),
    PersonTable(
        name="vectors",
        merge=Move(),
        export=_MADE_AGAIN,
        forget_words=(Cascade("messages"),),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="unembedded",
        merge=Move(),
        export=_MADE_AGAIN,
        forget_words=(Cascade("messages"),),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="private_talks",
        merge=Move(),
        export=_OFF_THE_RECORD,
        forget_words=(_NO_WORDS,),
        forget_everything=Skip("a person who is off the record stays off it"),
        backup=Copy(),
    ),
    PersonTable(
        name="private_messages",
        merge=Move(),
        export=_OFF_THE_RECORD,
        forget_words=(DeleteMatching("text", is_previewed=True), UpdateMatching("quoted", "quoted = NULL")),
        forget_everything=Delete(),
        backup=_OFF_THE_RECORD,
    ),
    # What is learned from it
    PersonTable(
        name="entities",
        merge=Move(unique="key"),  # both have it from one export, and the copy is then left with no statement
        export=JsonLines(fields="id key kind name label", key="key", since=2),
        forget_words=(ByCode("claims.statements.withdraw"),),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="claims",
        merge=Move(),
        export=JsonLines(
            fields=f"id {_FACT} confidence said_at platform valid_from valid_until ending "
            "expires_at rank is_tidy",
            key="subject_key attribute value_key valid_from",
            searched=("subject", "attribute", "value", "quote"),
        ),
        forget_words=(ByCode("claims.statements.withdraw"),),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="statements",
        merge=Move(),
        export=JsonLines(
            fields=f"id message_id accepted_id claim_id at effect {_FACT} is_kept",
            references=_OF_MESSAGE | {"accepted_id": "messages", "claim_id": "claims"},
            required=("accepted_id",),
            key="at effect subject_key attribute value_key",
        ),
        forget_words=(_FORGET_PLAN,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="lessons",
        merge=Move(),
        export=JsonLines(
            fields="id mistake rule is_instruction replaced_by pinned dropped_at is_kept is_tidy topic "
            "is_edited",
            defaults={"topic": "", "is_edited": False},
            references={"replaced_by": "lessons"},
            key="rule",
            searched=("rule",),
        ),
        forget_words=(
            _FORGET_PLAN,
            UpdateMatching("mistake", "mistake = ''"),
            UpdateMatching("topic", "topic = ''"),
        ),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="lesson_sources",
        merge=Move(),
        export=JsonLines(
            fields="lesson_id message_id mistake_id at importance quote",
            references=_OF_MESSAGE | {"lesson_id": "lessons", "mistake_id": "messages"},
            required=("lesson_id",),
        ),
        forget_words=(Cascade("messages"),),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="last_changes",
        merge=Delete(),
        export=Skip("it only serves to undo a change here"),
        forget_words=(Delete(),),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="overviews",
        merge=Delete(),
        export=Skip("it is written again from what is exported"),
        forget_words=(ByCode("archive.summaries.drop_overviews"), DeleteMatching("text")),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="readings",
        merge=Move(),
        export=JsonLines(fields="message_id at feelings topic casual", references=_OF_MESSAGE),
        forget_words=(Cascade("messages"), UpdateMatching("topic", "topic = NULL")),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="state",
        merge=_REBUILD_STATE,
        export=_EXPORTER,
        forget_words=(_REBUILD_STATE,),
        forget_everything=_REBUILD_STATE,
        backup=Copy(),
    ),
    PersonTable(
        name="unlearned",
        merge=Move(),
        export=JsonLines(fields="message_id at lane", references=_OF_MESSAGE),
        forget_words=(Cascade("messages"),),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="outcomes",
        merge=Move(),
        export=Skip("it is about the model, and not the person"),
        forget_words=(_NO_WORDS,),
        forget_everything=Delete(),
        backup=Copy(),
        expires="expires_at",
    ),
    # The companion
    PersonTable(
        name="projects",
        merge=Move(),
        export=JsonLines(fields="id name entered_at", key="name"),
        forget_words=(_NUMBER_FOR_NAME,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="pins",
        merge=Move(),
        export=JsonLines(
            fields="id project_id text",
            references=_OF_PROJECT,
            required=("project_id",),
            key="project_id text",
        ),
        forget_words=(_DELETE_TEXT,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="documents",
        merge=Move(),
        export=JsonLines(fields="id project_id name at", references=_OF_PROJECT, key="at"),
        forget_words=(_NUMBER_FOR_NAME,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="passages",
        merge=Move(),
        export=JsonLines(
            fields="id document_id number page text",
            references={"document_id": "documents"},
            required=("document_id",),
            key="document_id number",
            searched=("text",),
        ),
        forget_words=(_DELETE_TEXT,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="reminders",
        merge=Move(),
        export=JsonLines(
            fields="id text set_at due_at repeat every weekdays starts zone months month_days positions "
            "times until is_routine sent_at",
            key="set_at starts text",
            defaults={
                **dict.fromkeys(("zone", "until", "sent_at")),
                **dict.fromkeys(("months", "month_days", "positions", "times"), ()),
                "is_routine": False,
            },
        ),
        forget_words=(_DELETE_TEXT,),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    # Records of replies
    PersonTable(
        name="traces",
        merge=Move(),
        export=JsonLines(
            fields="reply_id lesson_ids claim_ids channels recalled_ids recent_ids passage_ids",
            references={
                "passage_ids": "passages",
                "reply_id": "messages",
                "lesson_ids": "lessons",
                "claim_ids": "claims",
                "recalled_ids": "messages",
                "recent_ids": "messages",
            },
        ),
        forget_words=(Cascade("messages"), ByCode("lifecycle.forgetting.erasing.forget")),
        forget_everything=Cascade("messages"),
        backup=Copy(),
    ),
    PersonTable(
        name="trace_lines",
        merge=Move(),
        export=Skip("it repeats what is exported, as that once read"),
        forget_words=(ByCode("context.trace_lines.erase"), DeleteMatching("text")),
        forget_everything=Delete(),
        backup=Copy(),
    ),
    PersonTable(
        name="token_use",
        merge=Move(),
        export=JsonLines(
            fields="at purpose model read written cached", key="at purpose", defaults={"cached": 0}
        ),
        forget_words=(_NO_WORDS,),
        forget_everything=Skip("the tokens were spent, and count towards the daily limit"),
        backup=Copy(),
    ),
    # Last, so that an export's own tombstones do not keep out what was written again after them
    PersonTable(
        name="tombstones",
        merge=Move(),
        export=JsonLines(fields="at of_text of_import_key", key="at of_text"),
        forget_words=(_NO_WORDS,),
        forget_everything=Skip("it keeps an import from bringing back what was forgotten"),
        backup=Copy(),
    ),
)
