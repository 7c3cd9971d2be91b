"""The tables behind the saved files: every kind of column, with gaps. They must never change."""

import datetime as dt

import gowerkit as gk

COLUMNS = {
    "mass": gk.Numeric("iqr", log=True),
    "ill": "asymmetric",
    "grade": gk.Ordinal(["low", "mid", "high"], "podani"),
    "stars": gk.Ordinal(method="ranks"),
    "hour": gk.Circular(24),
    "topics": gk.Tags(";"),
    "diet": gk.Shares(["seeds", "fruit"]),
}
CELLS = {
    "size": lambda row: row * 7 % 23 / 4,
    "mass": lambda row: 1 + row * 11 % 17,
    "day": lambda row: dt.date(2020, 1, 1) + dt.timedelta(row * row % 41),
    "town": lambda row: ["Málaga", "Oslo", "Kyoto"][row * row % 7 % 3],
    "member": lambda row: row % 3 == 0,
    "ill": lambda row: row % 4 == 1,
    "grade": lambda row: ["low", "mid", "high"][row * 5 % 11 % 3],
    "stars": lambda row: row * 3 % 5,
    "hour": lambda row: row * 5 % 24,
    "topics": lambda row: ";".join("abcde"[at] for at in range(5) if (row * 13) >> at & 1),
    "seeds": lambda row: row % 5,
    "fruit": lambda row: 1 + row % 3,
}


def table(rows):
    return {
        name: [None if (row + 3 * at) % 7 == 0 or row == 39 else cell(row) for row in rows]
        for at, (name, cell) in enumerate(CELLS.items())
    }


FITTED, NEW = table(range(30)), table(range(30, 40))


def survey(rows):
    """Columns whose meaning is inferred, and two groups of rows that every method finds."""
    return {
        "size": [row % 2 * 40 + row * 7 % 23 / 4 for row in rows],
        "mass": [None if row % 9 == 4 else row % 2 * 30 + row * 11 % 17 for row in rows],
        "town": [["Málaga", "Oslo", "Kyoto", "Lima"][row % 2 * 2 + row % 5 // 3] for row in rows],
        "view": [["Disagree", "Neutral", "Agree"][row % 2 + row % 7 // 4] for row in rows],
        "customer_id": [f"C{row:04}" for row in rows],
    }


SURVEY, LATER = survey(range(120)), survey(range(120, 130))


def shops(rows):
    """Text, a place across the date line, and row weights."""
    return {
        "name": [
            None if row % 11 == 5 else f"{['Café Ñandú', 'Hardware'][row % 2]} {row % 13}"
            for row in rows
        ],
        "lat": [None if row % 17 == 3 else row % 2 * 30 - row % 7 / 3 for row in rows],
        "lon": [None if row % 17 == 3 else (row % 5 + 358) % 360 - 180 for row in rows],
        "staff": [row % 2 * 20 + row * 7 % 9 for row in rows],
        "weight": [0.5 + row % 4 * 12.25 for row in rows],
    }


SHOPS, LATER_SHOPS = shops(range(120)), shops(range(120, 130))
SHOP_COLUMNS = {"name": "text", "place": gk.Location("lat", "lon")}
