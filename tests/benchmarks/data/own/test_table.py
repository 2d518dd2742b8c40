"""A user's table gives the result of its clean form, or a message that names the cause."""

import gzip
import io
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
import torch

from benchmarks import data
from benchmarks.data.own import sheet

PATHS = [("Immune", "007"), ("Immune", "NA"), ("Stroma", "Fibré"), ("Stroma", "NA"), ("Tumor", "")]
HEADER = "patient,lineage,type,row,leaf\n"
# Each row's features are its own number and its leaf, so that a test can tell where it went.
CLEAN = HEADER + "".join(
    f"P{row // 10},{','.join(PATHS[row % 5])},{row},{row % 5}.0\n" for row in range(100)
)


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(sheet, "ROWS_PER_CHUNK", 7)


@pytest.fixture
def load(tmp_path):
    def load(content, labels=("lineage", "type"), group="patient", suffix=".csv", **options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = data.OwnTable(path, labels, group, **{"features": ("row", "leaf")} | options)
        return data.load(data.Source("table", tmp_path, tmp_path, own=table))

    return load


def splits(dataset):
    return dataset.train, dataset.validation, dataset.test


def test_labels_stay_text_and_rows_keep_their_labels(load):
    dataset = load(CLEAN)
    assert list(dataset.taxonomy.paths[:5]) == [*PATHS[:4], ("Tumor",)]
    assert dataset.note == "100 rows. Features: row, leaf."
    for split in splits(dataset):
        assert torch.allclose(split.inputs[:, 0], (split.labels - 2) / 2**0.5)


def test_no_group_straddles_two_splits(load):
    dataset = load(CLEAN)
    rows = torch.cat([split.inputs[:, 1] for split in splits(dataset)]).argsort().argsort()
    patients = (rows // 10).split([len(split) for split in splits(dataset)])
    assert [len(each.unique()) for each in patients] == [6, 2, 2]
    assert torch.equal(dataset.test.groups, patients[2].unique(return_inverse=True)[1])


def test_without_groups_each_class_is_split_three_one_one(load):
    dataset = load(CLEAN.replace("P", ""), group=None)
    assert [split.labels.bincount().tolist() for split in splits(dataset)] == [
        [size] * 5 for size in (12, 4, 4)
    ]


def test_a_class_found_in_one_group_is_trained_on(load):
    for patient in range(10):
        dataset = load(f"{CLEAN}P{patient},Zebra,,100,5\n", folds=1)
        assert 5 in dataset.train.labels


def test_four_groups_leave_two_for_the_interval_and_unseen_classes_are_named(load):
    dataset = load("patient,type,x\na,A,1\nb,B,2\nc,C,3\nd,D,4\n", ("type",), features=(), folds=1)
    assert dataset.test.groups.tolist() == [0, 1]
    unseen = [name for leaf, name in enumerate("ABCD") if leaf not in dataset.train.labels]
    assert (
        f"Classes with no training rows when they are tested: {', '.join(unseen)}." in dataset.note
    )


def test_large_offsets_lose_no_precision(load):
    shifted = re.sub(r",(\d+),(\d\.0)", lambda m: f",{int(m[1]) + 10**12},{m[2]}", CLEAN)
    assert np.allclose(load(shifted).test.inputs, load(CLEAN).test.inputs, atol=1e-4)


FRAME = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False)
ROW_NAMES = " The column of row names is left out."
SAME = {
    "byte-order mark": ("\ufeff" + CLEAN, ""),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), ""),
    "no last line end": (CLEAN.strip(), ""),
    "header case": (CLEAN.replace("patient,lineage,type", "PATIENT,Lineage,Type"), ""),
    "spaces": (CLEAN.replace(",", " , ").replace("\n", " \n"), ""),
    "combining accent": (CLEAN.replace("é", "e\u0301", 3), ""),
    "quotes": (re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN), ""),
    "empty rows": (
        "\n" + CLEAN.replace("P3,", ",,,,\nP3,") + "\n" * 20,
        " Empty rows and repeated headers skipped: 10.",
    ),
    "empty column": (CLEAN.replace("\n", ",\n"), ""),
    "tabs": (CLEAN.replace(",", "\t"), ""),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), ""),
    "quoted decimal commas": (re.sub(r"(\d)\.0", r'"\1,0"', CLEAN), ""),
    "title": ("Cells of May, by type\n\n" + CLEAN, ""),
    "padded title": ("My cells;;;;\n" + CLEAN.replace(",", ";"), ""),
    "separator after each row": (HEADER + CLEAN[len(HEADER) :].replace("\n", ",\n"), ""),
    "two files joined": (
        CLEAN.replace("P5,", HEADER + "P5,", 1),
        " Empty rows and repeated headers skipped: 1.",
    ),
    "pandas index": (FRAME.to_csv(), ROW_NAMES),
    "pandas index, saved twice": (FRAME.reset_index(names="Unnamed: 0").to_csv(), ROW_NAMES),
    "R row names": (FRAME.to_csv(sep="\t", index_label=False), ROW_NAMES),
    "groups as floats": (re.sub(r"P(\d)", r"\1", re.sub(r"P(\d),T", r"\1.0,T", CLEAN)), ""),
}


@pytest.mark.parametrize(("content", "remark"), SAME.values(), ids=SAME)
def test_other_ways_to_save_a_table_give_the_same_result(load, content, remark):
    clean, other = load(CLEAN), load(content)
    assert other.note == clean.note + remark
    assert_same(clean, other)


def test_gzip_excel_and_parquet_give_the_same_result(load, tmp_path):
    frame = FRAME.replace("", None)
    frame.to_excel(tmp_path / "t.xlsx", index=False, startrow=2, startcol=1)
    duckdb.from_df(frame.astype({"type": object})).to_parquet(str(tmp_path / "t.parquet"))
    assert_same(load(CLEAN), load(gzip.compress(CLEAN.encode()), suffix=".csv.gz"))
    for suffix in ".xlsx", ".parquet":
        content = (tmp_path / f"t{suffix}").read_bytes()
        assert_same(load(CLEAN), load(content, suffix=suffix))
        with pytest.raises(data.DataError, match=suffix):
            load(content[:500], suffix=suffix)


def test_the_order_of_the_columns_changes_nothing(load):
    assert_same(load(CLEAN), load(FRAME.iloc[:, ::-1].to_csv(index=False)))


def test_ids_are_the_rows_that_a_spreadsheet_shows(load):
    clean, titled = load(CLEAN).test, load("Title\n\n" + CLEAN).test
    assert ((clean.ids - 2) % 5).tolist() == clean.labels.tolist()
    assert (titled.ids == clean.ids + 2).all()


def test_groups_that_python_would_read_as_one_number_stay_apart(load):
    dataset = load(CLEAN.replace("P0", "20_01").replace("P1", "2001"))
    assert sum(len(split.groups.unique()) for split in splits(dataset)) == 10


def test_text_and_empty_cells_are_features(load_frame, animals):
    frame = animals().assign(
        site=["north", "south", None, "North.", "south", None] * 100, lane=[*"123456789X"] * 60
    )
    frame["a"] = frame["a"].mask(frame.index % 50 == 0, "NA").mask(frame.index % 50 == 1, "")
    train = load_frame(frame)[0].train
    assert train.inputs.shape[1] == 3 + 2 + 10
    assert (train.inputs[(train.ids - 2) % 50 < 2, 0] == 0).all()
    assert (train.inputs[:, -1] > 0).tolist() == ((train.ids - 2) % 3 == 1).tolist()


def test_neither_a_wild_cell_nor_rounding_ruins_the_scaling(load_frame, animals):
    frame = animals().assign(total=[0.3, 0.1 + 0.2] * 300)
    (clean,) = load_frame(frame)
    frame.loc[clean.train.ids[0] - 2, "a"] = 1e12
    (wild,) = load_frame(frame)
    assert np.allclose(wild.test.inputs, clean.test.inputs, rtol=0.1, atol=0.05)
    assert not wild.test.inputs[:, 3].any()


def test_na_ends_a_path_from_r_but_is_a_name_among_codes(load_frame, animals):
    def leaves(**names):
        return load_frame(animals().replace(names))[0].taxonomy.paths[:3]

    assert leaves(toad="NA") == (("bird", "owl"), ("bird", "wren"), ("frog",))
    assert leaves(owl="NA", wren="ZA", toad="FR")[0] == ("bird", "NA")
    with pytest.raises(data.DataError, match="row 2 has 'NA' in column 'name'"):
        leaves(owl="NA")


def test_labels_from_fine_to_coarse_are_refused(load_frame, animals):
    with pytest.raises(data.DataError, match="'name' is finer than column 'kind'"):
        load_frame(animals(), ("name", "kind"))


def assert_same(clean, other):
    assert other.taxonomy == clean.taxonomy
    for expected, found in zip(splits(clean), splits(other), strict=True):
        assert torch.equal(found.inputs, expected.inputs)
        assert torch.equal(found.labels, expected.labels)
        assert torch.equal(found.groups, expected.groups)


REFUSED = {
    "Windows-1252": (CLEAN.encode("cp1252"), "not UTF-8"),
    "UTF-16": (CLEAN.encode("utf-16"), "not UTF-8"),
    "empty": ("", "is empty"),
    "header only": (HEADER, "no rows"),
    "missing column": (CLEAN.replace("type", "kind"), "no column 'type'"),
    "repeated column": (CLEAN.replace("leaf", "type"), "2 columns called 'type'"),
    "unnamed column": (CLEAN.replace(",row,", ",,"), "column 4 has values but no name"),
    "no features": ("patient,lineage,type\na,b,c\nb,b,d\n", "no columns left"),
    "short row": (CLEAN + "P1,Tumor,,5\n", "row 102 has 4 values, but the header has 5"),
    "long row": (CLEAN + "\nP1,Tumor,,5,1,5\n", "row 103 has 6 values"),
    "open quote": (CLEAN + 'P1,"Tumor,,5,1\n', "unexpected end of data"),
    "text feature": (CLEAN + "P1,Tumor,,many,1\n", "row 102 has 'many' in column 'row'"),
    "infinity": (CLEAN + "P1,Tumor,,inf,1\n", "row 102 has 'inf' in column 'row'"),
    "underscore": (CLEAN + "P1,Tumor,,1_000,1\n", "row 102 has '1_000' in column 'row'"),
    "thousands": (CLEAN + 'P1,Tumor,,"1,234",1\n', "row 102 has '1,234' in column 'row'"),
    "units": (re.sub(r"(\d+)(,\d\.0)", r"\1 kg\2", CLEAN), "row 2 has '0 kg' in column 'row'"),
    "no label": (CLEAN + "P1,,NA,5,1\n", "row 102 is missing a coarse label"),
    "no group": (CLEAN + ",Tumor,,5,1\n", "row 102 is missing a group"),
    "empty labels": (HEADER + "a,A,,1,1\nb,B,,1,1\n", "column 'type' has no values"),
    "inner label": (CLEAN + "P1,Immune,,5,1\n", r"\('Immune',\) is the start of"),
    "label case": (CLEAN + "P1,IMMUNE,B,5,1\n", r"'IMMUNE' \(row 102\) and 'Immune' \(row 2\)"),
    "apostrophes": (CLEAN + "P1,O'Hara,,5,1\nP1,O’Hara,,5,1\n", r"row 103\) differ only"),
    "label full stop": (CLEAN + "P1,Stroma,Fibré.,5,1\n", r"row 4.*row 102\) differ only"),
    "group spacing": (CLEAN + "P\xa01,Tumor,,5,1\n", r"groups 'P1' \(row 12\)"),
    "one class": (HEADER + "a,A,B,1,1\n", "two classes are needed"),
    "few groups": (CLEAN[: CLEAN.index("P3")].replace(".0", ".5", 1), "has 3 groups"),
}


@pytest.mark.parametrize(("content", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_fault_gets_one_line_that_names_the_file_and_cause(load, content, cause):
    with pytest.raises(data.DataError, match=rf"0\.csv: .*{cause}") as error:
        load(content, features=())
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("labels", "cause"), [((), "at least one label"), (("type", "Patient"), "named twice")]
)
def test_a_bad_choice_of_columns(load, labels, cause):
    with pytest.raises(data.DataError, match=cause):
        load(CLEAN, labels)


def test_too_few_rows_for_three_splits(load):
    with pytest.raises(data.DataError, match="too few for three splits"):
        load("type,x\nA,1\nB,2\n", labels=("type",), group=None, features=())


def test_a_file_edited_while_the_process_runs_is_read_again(tmp_path):
    path = tmp_path / "cells.csv"
    table = data.OwnTable(path, ("lineage", "type"), "patient", ("row",))
    source = data.Source("table", tmp_path, tmp_path, own=table)
    with pytest.raises(data.DataError, match=r"cells\.csv is missing"):
        data.load(source)
    path.write_bytes(CLEAN.encode())
    before = data.load(source)
    assert data.load(source) is before
    path.write_bytes(CLEAN.replace(",99,", ",990,").encode())
    assert data.load(source).digest != before.digest
