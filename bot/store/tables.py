"""Every table: the memory's, and the bot's own. The queue's tables are PgQueuer's, and hold only ids."""

from memory.database.tables import MEMORY_TABLES, PersonTable, Table
from memory.database.tables.policies import Copy, Delete, DeleteMatching, Move, Skip

_NOT_MEMORY = Skip("it is no part of a memory")
_NO_WORDS = Skip("it holds nobody's words")
_KEEPS_ACCESS = Skip("the person keeps their way in")
_TRANSIENT = Skip("it is about a moment that will have passed")

TABLES = MEMORY_TABLES.extended(
    PersonTable(
        name="accounts",
        merge=Move(),
        export=_NOT_MEMORY,
        forget_words=(_KEEPS_ACCESS,),
        forget_everything=_KEEPS_ACCESS,
        backup=Copy(),
    ),
    PersonTable(
        name="inbox",
        merge=Move(),
        export=_NOT_MEMORY,
        forget_words=(DeleteMatching("command"), DeleteMatching("file_name")),
        forget_everything=Delete(),
        backup=Copy(where="message_id IS NOT NULL", without=("private_id",)),
    ),
    PersonTable(
        name="outbox",
        merge=Move(),
        export=_NOT_MEMORY,
        # Nobody can tell what words a file has.
        forget_words=(DeleteMatching("text"), Delete(where="is_spoken OR num_nonnulls(file, picture) > 0")),
        forget_everything=Delete(),
        backup=_TRANSIENT,
    ),
    # A merge deletes these, since they were given for a smaller memory.
    PersonTable(
        name="link_codes",
        merge=Delete(),
        export=_NOT_MEMORY,
        forget_words=(_NO_WORDS,),
        forget_everything=_KEEPS_ACCESS,
        backup=_TRANSIENT,
        expires="expires_at",
    ),
    PersonTable(
        name="web_keys",
        merge=Delete(),
        export=_NOT_MEMORY,
        forget_words=(_NO_WORDS,),
        forget_everything=_KEEPS_ACCESS,
        backup=_TRANSIENT,
        expires="expires_at",
    ),
    PersonTable(
        name="confirmations",
        merge=Delete(),
        export=_NOT_MEMORY,
        forget_words=(DeleteMatching("argument"),),
        forget_everything=Delete(),
        backup=_TRANSIENT,
        expires="expires_at",
    ),
    PersonTable(
        name="buttons",
        merge=Delete(),
        export=_NOT_MEMORY,
        forget_words=(DeleteMatching("command"), DeleteMatching("label")),
        forget_everything=Delete(),
        backup=_TRANSIENT,
        expires="expires_at",
    ),
    PersonTable(
        name="import_jobs",
        merge=Delete(),
        export=_NOT_MEMORY,
        forget_words=(_NO_WORDS,),
        forget_everything=Delete(),
        backup=_TRANSIENT,
    ),
    *(
        PersonTable(
            name=name,
            merge=Delete(),
            export=_NOT_MEMORY,
            forget_words=(Delete(),),
            forget_everything=Delete(),
            backup=_TRANSIENT,
            expires="expires_at",
        )
        for name in ("uploads", "unread_files")
    ),
    Table(name="receipts", backup=Copy(without=("private_id",))),
    Table(name="platforms", backup=Copy()),
    Table(name="rations", backup=_TRANSIENT, expires="resets_at"),
    Table(name="troubles", backup=_TRANSIENT),
)
