"""Prints a PDF's pages as JSON. It runs by itself, since a PDF can take any amount of time or memory."""

import io
import json
import logging
import resource
import sys

import pypdf

_MOST_BYTES = 600 * 10**6


def main(longest: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    logging.disable()
    pages = []
    for page in pypdf.PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages:
        pages.append(page.extract_text())
        if (longest := longest - len(pages[-1])) < 0:
            break
    json.dump(pages, sys.stdout)


if __name__ == "__main__":
    main(int(sys.argv[1]))
