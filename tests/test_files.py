"""Files as people save them give the clean file's result, or a message naming the cause."""

import gzip
from pathlib import Path

import pytest

CLEAN = """town,income,rate,day,member,zip
Málaga,1200,0.5,2024-01-13,true,01234
São Paulo,35000,-1.25,2024-02-01,false,90210
Málaga,,1000.75,2023-12-05,true,00501
Zürich,980,3,2024-03-09,,01234
"""
GERMAN = """town;income;rate;day;member;zip
Málaga;1.200;0,5;13.01.2024;yes;01234
São Paulo;35.000;-1,25;01.02.2024;no;90210
Málaga;N/A;1.000,75;05.12.2023;YES;00501
Zürich;980;3;09.03.2024;null;01234
"""
AMERICAN = """town,income,rate,day,member,zip
"Málaga","$1,200",0.5 kg,1/13/24,Y,01234
São\u00a0Paulo,"$35,000",\u22121.25 kg,2/1/2024,N,90210
Ma\u0301laga,NA,"1,000.75 kg",12/5/23,Y,00501
Zürich,$980,3 kg,"March 9, 2024",NaN,01234
"""
LINES = CLEAN.splitlines()

SAME = {
    "german": GERMAN.encode("cp1252"),
    "american": AMERICAN.encode(),
    "mark": CLEAN.encode("utf-8-sig"),
    "utf-16 tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "title": f"Members, 2024\n\n{CLEAN}".encode(),
    "padded title": f"Members,,,,,\n,,,,,\n{CLEAN},,,,,\n".encode(),
    "empty rows": "\n\n".join(LINES).encode(),
    "spaces": CLEAN.replace(",", " , ").encode(),
    "trailing commas": CLEAN.replace("\n", ",\n").encode(),
    "stray quote": CLEAN.replace("Zürich", 'Z 5" ü').encode(),
    "line break": CLEAN.replace("Zürich", '"Zü,\nrich"').encode(),
    "row names": "\n".join(f"{at or ''},{line}" for at, line in enumerate(LINES)).encode(),
}


@pytest.mark.parametrize("name", SAME)
def test_the_clean_result(command, name):
    Path("clean.csv").write_text(CLEAN, encoding="utf-8")
    Path("saved.csv").write_bytes(SAME[name])
    expected, messages = command("neighbors clean.csv -k 3")
    assert "2 nominal, 3 numeric, 1 binary" in messages
    assert command("neighbors saved.csv -k 3")[0] == expected


@pytest.mark.parametrize(
    ("text", "message", "remedy", "distance"),
    [
        ("a\n01/02/2024\n02/02/2024\n05/02/2024", "line 2, column 'a'", "--dates dmy", 0.25),
        ("a;b\n1,000;x\n2,000;x\n5;x", "line 2, column 'a'", "--decimal comma", 0.125),
        ("a\n1\n2\n\n5\nten", "line 6, column 'a': 'ten'", "--kind a=nominal", 1),
        ("a,b\n1,x\n2,x\n5,x\nx,x", r"line 5, column 'a': 'x'", "--na a=x", 0.125),
        ("a,b\nNA,1\nDE,1\nFR,1", "line 2, column 'a'", "--keep-na a", 0.5),
        ("1.5,x\n2.5,x\n5.5,x", "line 1 looks like data", "--header 0", 0.125),
        ("a,b\nx,1\nx,2\nx,5\nTotal,8", "line 5 looks like a row of totals", "--footer 1", 0.125),
    ],
)
def test_ambiguity_is_refused_until_an_option_settles_it(command, text, message, remedy, distance):
    Path("t.csv").write_text(text)
    messages = command("matrix t.csv", status=1)[1]
    assert message in messages
    assert remedy in messages.replace("'", "")
    assert float(command(f"matrix t.csv {remedy}")[0].split(",")[1]) == pytest.approx(distance)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a,b,c\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 cells"),
        (b"a,b,c\n1,2,3\n4,5,6,7\n6,7,8\n", "line 3 has 4 cells"),
        (b"full name,city\nAnn Lee,Rome\nBo Xi\nCy Z,Oslo\n", "line 3 has 1 cell"),
        (b'a,b,c\n"1,",2,3\n4,5\n6,7,8\n', "line 3 has 2 cells"),
        (b'a,b\n1,x\n2,"y\n3,z\n', "line 3: a quotation mark is never closed"),
        (b"a,b\n1,2\n\ninf,3\n", "line 4, column 'a': infinity"),
        (b"a,b\n", "no rows"),
        (b"", "is empty"),
        (b"PAR1 and no more", "damaged"),
        (gzip.compress(b"a\n1\n", mtime=0)[:-6], "damaged"),
        (bytes(range(200)), "is not ARFF, CSV"),
    ],
)
def test_broken_files(command, content, message):
    Path("t.csv").write_bytes(content)
    assert message in command("describe t.csv", status=1)[1]


def test_types_come_from_every_row(command):
    Path("t.csv").write_text("a\n" + "1\n" * 50_000 + "1.5\n")
    assert "range 0.5" in command("describe t.csv")[0]
