"""Prints a PDF's pages as JSON. It runs as a child process, since a PDF can take any time or memory."""

import io
import json
import logging
import resource
import sys

import pypdf

_MOST_BYTES = 600 * 10**6


def main(characters_left: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    logging.disable()
    pages = []
    for page in pypdf.PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages:
        pages.append(page.extract_text())
        characters_left -= len(pages[-1])
        if characters_left < 0:
            break
    json.dump(pages, sys.stdout)


if __name__ == "__main__":
    main(int(sys.argv[1]))
