import docx
import pytest
from docx.oxml import parse_xml
from PIL import Image
from resumes import write_docx, write_pdf

from namesake.errors import InputError
from namesake.reading.documents import read_documents

TEXT = "Jürgen Schröder\nj.schroeder@example.com\nCertified office fitter, 2019-2024"


def texts(folder):
    return {each.file: each.fault or each.text for each in read_documents(folder)}


def test_every_format_and_way_of_saving_gives_the_same_text(tmp_path):
    (tmp_path / "more").mkdir()
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    (tmp_path / "b.MD").write_bytes(TEXT.replace("\n", " \r\n").encode("utf-8-sig"))
    (tmp_path / "more/c.txt").write_bytes(TEXT.replace("ffi", "\ufb03").encode("utf-16"))
    (tmp_path / "d.txt").write_text(TEXT.replace("ü", "u\u0308").replace("hrö", "h\xadrö"), "utf-8")
    write_docx(tmp_path / "e.docx", TEXT)
    write_pdf(tmp_path / "f.pdf", TEXT)
    assert texts(tmp_path) == dict.fromkeys(
        ["a.txt", "b.MD", "d.txt", "e.docx", "f.pdf", "more/c.txt"], TEXT
    )


def test_a_word_file_is_read_with_its_header_tables_and_footer_but_no_deleted_text(tmp_path):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Ann Lee"
    document.sections[0].footer.paragraphs[0].text = "Page 1"
    deleted = (
        '<w:del xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">'
        "<w:r><w:t>Junior</w:t></w:r></w:del>"
    )
    document.add_paragraph("Nurse")._p.append(parse_xml(deleted))
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["2019", "Ward"], strict=True):
        cell.text = text
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path) == {"a.docx": "Ann Lee\nNurse\n2019\nWard\nPage 1"}


def test_a_file_that_cannot_be_read_is_kept_with_its_cause(tmp_path):
    Image.new("RGB", (50, 50), "white").save(tmp_path / "scan.pdf")
    for name in ("cut.pdf", "cut.docx", "old.doc", ".DS_Store", "~$open.docx", "Thumbs.db"):
        (tmp_path / name).write_bytes(b"PK\x03\x04 and no more")
    (tmp_path / "empty.txt").write_text(" \n")
    (tmp_path / "long.txt").write_text("word " * 30_000)
    causes = {file: text[:18] for file, text in texts(tmp_path).items()}
    assert causes == {
        "cut.docx": "It is damaged, loc",
        "cut.pdf": "It is damaged, loc",
        "empty.txt": "It has no text. If",
        "long.txt": "It has over 100,00",
        "old.doc": "Its type cannot be",
        "scan.pdf": "It has no text. If",
    }


def test_a_folder_with_no_documents_is_refused(tmp_path):
    (tmp_path / "photo.jpg").touch()
    with pytest.raises(InputError, match=r"holds no documents \(\.txt, \.md, \.docx, \.pdf\)"):
        read_documents(tmp_path)
