"""`Location`: its distance, its default range, its errors, and what each job makes of it."""

import io
import warnings
from decimal import Decimal, localcontext

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import reference
from helpers import assert_close, assert_same, searched_matrix
from sklearn.metrics import silhouette_samples
from test_neighbors import assert_nearest, assert_within

import gowerkit as gk
import gowerkit.dask

PLACE = {"place": gk.Location("lat", "lon")}
PI = Decimal("3.14159265358979323846264338327950288419716939937510582097494")


def within(kilometres):
    return {"place": gk.Location("lat", "lon", kilometres)}


def frame(lat, lon, **others):
    return pd.DataFrame({"lat": lat, "lon": lon, **others})


def everywhere(rows, seed=0):
    random = np.random.default_rng(seed)
    return frame(
        np.degrees(np.arcsin(random.uniform(-1, 1, rows))), random.uniform(-180, 180, rows)
    )


def towns(rows=240):
    """One on the date line, one at the North Pole and one in Europe."""
    random, town = np.random.default_rng(0), np.arange(rows) % 3
    lat = np.array([-17, 89.5, 50])[town] + random.normal(0, 0.1, rows)
    lon = np.array([180, 0, 10])[town] + random.normal(0, 1, rows) * np.array([0.2, 300, 0.2])[town]
    return frame(lat, (lon + 180) % 360 - 180, warmth=random.normal(town * 10, 1)), town


def sine(degrees):
    angle = term = total = degrees * PI / 180
    for power in range(3, 90, 2):
        term *= -angle * angle / (power * (power - 1))
        total += term
    return total


def careful_kilometres(*cells):
    """The haversine in 60 digits, which leaves atan2 well conditioned."""
    with localcontext(prec=60):
        p, a, q, b = map(Decimal, cells)
        haversine = sine((p - q) / 2) ** 2 + sine(90 - p) * sine(90 - q) * sine((a - b) / 2) ** 2
        sides = (float(abs(each).sqrt()) for each in (haversine, 1 - haversine))
        return 2 * 6371.0088 * np.arctan2(*sides)


@pytest.mark.kernels
@pytest.mark.parametrize("pairs", ["any", "centimetres", "antipodes", "date line", "pole"])
def test_distances_keep_their_digits(pairs):
    a, b = everywhere(70), everywhere(70, 1)
    tiny = np.random.default_rng(2).uniform(0, 3e-7, (4, 70))
    a, b = {
        "any": (a, b),
        "centimetres": (a, a + tiny[:2].T),
        "antipodes": (a, frame(tiny[0] - a.lat, a.lon + 180 - tiny[1])),
        "date line": (frame(a.lat, 180 - tiny[0]), frame(a.lat + tiny[1], tiny[2] - 180)),
        "pole": (frame(90 - tiny[0], a.lon), frame(90 - tiny[1], b.lon)),
    }[pairs]
    expected = [careful_kilometres(*cells) for cells in np.hstack([a, b]).tolist()]
    found = gk.paired(a, b, columns=within(30_000))
    np.testing.assert_allclose(found * 30_000, expected, rtol=1e-14)
    assert_same(gk.paired(b, a, columns=within(30_000)), found)


def test_one_place_has_many_spellings():
    a = frame([0, 10, 90, -90, 0], [180, 350, 20, 0, 360])
    b = frame([0, 10, 90, -90, -0.0], [-180, -10, -133, 77, 0])
    assert not gk.paired(a, b, columns=within(0)).any()
    across = gk.condensed(frame([0, 0, 0], [179.5, -179.5, 0]), columns=within(1000))
    assert across.round(4).tolist() == [0.1112, 1, 1]


@pytest.mark.parametrize("scale", [1, 0.1, 1e-7])
def test_the_default_range_is_about_the_greatest_distance_in_any_order_or_pieces(scale):
    table = (everywhere(400).round(-1) * scale + [0, 175]).mask(everywhere(400, 1) > 80)
    metric = gk.fit(table, PLACE)
    greatest = np.nanmax(gk.condensed(table, columns=within(30_000), undefined=0)) * 30_000
    assert 0.97 * greatest <= metric.columns["place"].range <= greatest * (1 + 1e-15)
    pieces = dd.from_pandas(table.sort_values("lat"), npartitions=5, sort=False)
    for other in gk.fit(table[::-1], PLACE), gowerkit.dask.fit(pieces, PLACE):
        assert (other.columns, other.means) == (metric.columns, metric.means)


@pytest.mark.parametrize(
    ("table", "kind", "message"),
    [
        (frame([1, 151], [2, -33]), PLACE["place"], "'lat', row 1: the latitude 151 .* swapped"),
        (frame([1, 2], [999, 3]), PLACE["place"], "'lon', row 0: the longitude 999"),
        (frame([1, "north"], [2, 3]), PLACE["place"], "'lat', row 1"),
        (frame(pd.to_datetime(["2020-01-01"]), [2]), PLACE["place"], "'lat' holds dates"),
        (frame([1], [2]), gk.Location("lat", "lat"), "names of two columns"),
        (frame([1], [2]), gk.Location(["lat", "lon"], 5), "names of two columns"),
        (frame([1], [2]), gk.Location("lat", "lng"), "lng"),
        (frame([1], [2]), gk.Location("lat", "lon", "5 km"), "number of kilometres"),
        (frame([1], [2]), gk.Location("lat", "lon", -1), "number of kilometres"),
    ],
)
def test_errors(table, kind, message):
    with pytest.raises(gk.GowerError, match=message):
        gk.fit(table, {"place": kind})


def test_saving_and_explaining(tmp_path):
    table, _ = towns()
    table.loc[0, "lon"] = np.nan
    metric = gk.fit(table, PLACE)
    metric.save(tmp_path / "metric.json")
    assert_same(
        gk.matrix(table, metric=gk.load(tmp_path / "metric.json")), gk.matrix(table, metric=metric)
    )
    assert metric.describe()["missing"] == [1, 0]
    places = [tuple(table.loc[row, ["lat", "lon"]]) for row in (1, 2)]
    partial = metric.explain(table[1:2], table[2:3])["partial"][0]
    assert_close(partial * metric.columns["place"].range, reference.kilometres(*places), 1e-9)
    with pytest.raises(gk.GowerError, match="needs a range in kilometres"):
        gk.Gower(PLACE)


@pytest.mark.kernels
@pytest.mark.parametrize("kilometres", [None, 30, 0])
def test_searches_all_over_the_globe(kilometres):
    table = pd.concat([everywhere(600), towns(600)[0][["lat", "lon"]].round(1)]).to_dict("list")
    index = gk.Index(table, columns=within(kilometres))
    distances = searched_matrix(None, table, index.metric)
    assert_nearest(index.nearest(k=4), distances, same_rows=True)
    assert_within(index.within(0.1), distances, 0.1, same_rows=True)


def test_a_search_prunes_beside_other_columns():
    table = everywhere(30_000).assign(kind=np.arange(30_000) % 3 == 0, x=everywhere(30_000, 1).lon)
    assert gk.Index(table, columns=PLACE)._searcher.prunes(5, 0.1)


@pytest.mark.parametrize("method", ["latent", "kmedoids", "average", "hdbscan"])
def test_clusters_span_the_date_line_and_the_pole(method):
    table, town = towns()
    k = None if method == "hdbscan" else 3
    found = gk.cluster(table[["lat", "lon"]], k, method=method, columns=PLACE)
    assert len(set(zip(found.labels, town, strict=True))) == len(set(found.labels)) == 3
    assert found.predict(frame([-17, -17], [179.9, -179.9])).tolist() == [found.labels[0]] * 2
    assert "around 17°S 180°" in str(found.profile())


@pytest.mark.parametrize("options", [{}, {"learn": False}, {"draw": True}])
def test_filled_places_are_in_the_right_town(options):
    table, _ = towns()
    gappy = table.copy()
    gappy.loc[:11, ["lat", "lon"]] = np.nan
    gappy.loc[12:17, "lat"] = gappy.loc[18:23, "lon"] = np.nan
    gappy.loc[18:20, "warmth"] = table["warmth"][19:22].to_numpy()  # that of another town
    filled = gk.impute(gappy, columns=PLACE, **options)
    assert filled.where(gappy.notna()).equals(gappy)
    assert gk.paired(filled[["lat", "lon"]], table[["lat", "lon"]], columns=within(200)).max() < 1


def test_longitudes_either_side_of_the_date_line_are_close_in_balance_and_drift():
    table = towns(900)[0][::3]
    (row,) = (
        row for row in gk.balance(table[:150], table[150:], columns=PLACE) if row["column"] == "lon"
    )
    assert abs(row["recipients"] - 180) < 0.1
    assert not gk.drift(table[:150], table[150:].assign(lon=table.lon % 360), columns=PLACE).changed
    moved = table[150:].assign(lon=table.lon + 1)
    assert gk.drift(table[:150], moved, columns=PLACE).changed == ["place"]


def test_a_row_in_the_wrong_town_is_an_outlier():
    table, _ = towns()
    table.loc[0, ["lat", "lon"]] = 50, 10
    table["rain"] = table["warmth"] + np.random.default_rng(1).normal(size=len(table))
    found = gk.outliers(table, columns=PLACE)
    assert found.scores.argmax() == 0
    assert "around 17°S 180°" in found.explain(0)["reason"][0]


def notes(table, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        gk.Index(table, **options)
    return [str(each.message) for each in caught if each.category is gk.GowerNote]


@pytest.mark.parametrize(
    "names",
    [
        "lat lon",
        "Latitude Longitude",
        "pickup_lat pickup_lng",
        "decimalLatitude decimalLongitude",
        "lat1 long1",
        "INTPTLAT INTPTLONG",
    ],
)
def test_a_note_names_the_kind(names):
    north, east = names.split()
    table = {north: [50.1, 51.2], east: [0.5, 7.25]}
    (note,) = notes(table)
    assert f"Location({north!r}, {east!r})" in note
    for columns in {"place": gk.Location(north, east)}, {north: "numeric"}, {east: "ignore"}:
        assert not notes(table, columns=columns)
    assert not notes({north: [5010.5, 5120.5], east: [0.5, 7.25]})


@pytest.mark.parametrize(
    "names",
    [
        "latency long_jump",
        "lat long_jump",
        "flat long",
        "lat_accel long_accel",
        "late along",
        "a_lat b_lon",
    ],
)
def test_no_false_alarms(names):
    assert not notes(dict(zip(names.split(), [[50.1, 51.2], [0.5, 7.25]], strict=True)))


def test_a_note_tells_of_a_range_that_a_stray_place_has_set():
    table, town = towns()
    assert not notes(table, columns=PLACE) and not notes(table[town == 2], columns=PLACE)
    table.loc[2, ["lat", "lon"]] = 0
    (note,) = notes(table[town == 2], columns=PLACE)
    assert "'place' has its range set by a few far places" in note
    assert not notes(table[town == 2], columns=within(6000))


def test_exact_sums_and_silhouettes_with_gaps():
    table, town = towns()
    table.loc[:9, "lat"] = np.nan
    metric = gk.fit(table, PLACE, missing="average")
    distances = gk.matrix(table, metric=metric)
    assert_close(gk.operator(table, metric=metric) @ town, distances @ town, 1e-11)
    np.fill_diagonal(distances, 0)
    expected = silhouette_samples(distances, town, metric="precomputed")
    assert_close(gk.silhouette(table, town, metric=metric), expected)


def test_the_command(command):
    table, town = towns(30)
    table.assign(open=np.where(town == 0, "Yes", "no")).to_csv("towns.csv", index=False)
    assert "--location place=lat,lon" in command("neighbors towns.csv")[1]
    line = "neighbors towns.csv -k 2 --location place=lat,lon --range place=50 --where open="
    found = pd.read_csv(io.StringIO(command(line + "yes")[0]))
    expected = gk.nearest(table, k=2, columns=within(50), where=town == 0)
    assert found["neighbor"].tolist() == expected.indices.ravel().tolist()
    assert_close(found["distance"], expected.distances.ravel(), 1e-6)
    assert "no row has the value 'yess'" in command(line + "yess", 1)[1]
    assert "give two columns" in command("neighbors towns.csv --location place=lat", 1)[1]
