import pytest

from maskwatch.datasets import hold_out, k_folds, load_dataset, train_val
from maskwatch.errors import DataError, SettingsError
from tests.labelled import in_memory, photo, voc_text, write


def names(dataset):
    return {sample.image.stem for sample in dataset}


def test_nine_to_one_is_seeded():
    dataset = in_memory(*[[]] * 100)
    train, val = hold_out(dataset)
    assert (len(train), len(val), names(train) | names(val)) == (90, 10, names(dataset))
    assert names(val) == names(hold_out(dataset)[1]) != names(hold_out(dataset, seed=1)[1])


def test_folds_hold_back_each_image_once():
    dataset = in_memory(*[[]] * 23)
    folds = k_folds(dataset, 5)
    assert sorted(len(val) for _, val in folds) == [4, 4, 5, 5, 5]
    assert set().union(*(names(val) for _, val in folds)) == names(dataset)
    assert all(names(train) == names(dataset) - names(val) for train, val in folds)


def test_the_smallest_sets():
    assert [len(part) for part in hold_out(in_memory([], []))] == [1, 1]
    with pytest.raises(DataError, match="too few"):
        hold_out(in_memory([]))
    with pytest.raises(SettingsError):
        hold_out(in_memory([], []), 1)


def labelled(folder, seeds):
    for name, seed in seeds.items():
        photo(folder / f"{name}.jpg", seed=seed)
        write(folder / f"{name}.xml", voc_text())
    return load_dataset(folder)


def test_a_sets_own_split_is_kept_and_test_is_never_trained_on(tmp_path):
    dataset = labelled(tmp_path, dict.fromkeys(["train/a", "train/b", "test/c"], 0))
    assert sorted(names(part).pop() for part in train_val(dataset)) == ["a", "b"]
    dataset = labelled(tmp_path, {"val/d": 0})
    assert [names(part) for part in train_val(dataset)] == [{"a", "b"}, {"d"}]


def test_near_duplicates_stay_on_one_side(tmp_path):
    dataset = labelled(tmp_path, {f"{seed}{copy}": seed for seed in range(10) for copy in "ab"})
    pairs = [hold_out(dataset, 0.3, keep_duplicates_together=True)]
    for train, val in pairs + k_folds(dataset, 3, keep_duplicates_together=True):
        assert len(val) in (6, 8)
        assert not {name[0] for name in names(train)} & {name[0] for name in names(val)}


def test_a_fixed_cameras_frames_can_still_be_split(tmp_path):
    dataset = labelled(tmp_path, dict.fromkeys(range(20), 0))
    assert [len(part) for part in hold_out(dataset, keep_duplicates_together=True)] == [18, 2]
