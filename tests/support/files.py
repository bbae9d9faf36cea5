"""Small files of each kind."""

import io

from PIL import Image


def jpeg(size=(40, 30)):
    Image.new("RGB", size, "tan").save(buffer := io.BytesIO(), "JPEG")
    return buffer.getvalue()


def voice(words):
    """The fake transcriber hears what follows Ogg's mark."""
    return f"OggS{words}".encode()


def pdf(*pages):
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    for text in pages:
        drawing = f"BT /F 12 Tf 20 100 Td ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 200]/Resources<</Font<</F{font}>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Length {len(drawing)}>>stream\n{drawing}\nendstream",
        ]
    file, places = "%PDF-1.4\n", ""
    for number, each in enumerate(objects, start=1):
        places += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{each}\nendobj\n"
    size = len(objects) + 1
    table = f"xref\n0 {size}\n0000000000 65535 f \n{places}trailer\n<</Size {size}/Root 1 0 R>>"
    return f"{file}{table}\nstartxref\n{len(file)}\n%%EOF".encode()
