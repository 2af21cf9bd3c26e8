import numpy as np
import pytest
import safetensors.torch
import torch
from builders import PLACE
from learn.learn_world import START, card_of, cup_at, lesson, picture_of

from play_core.errors import BadInput
from play_learn.checkpoints import write_tensors
from play_learn.policy.actions import Action
from play_learn.policy.checkpoint import POLICY_FILE, TRAINING_FILE, load_policy
from play_learn.policy.examples import Examples
from play_learn.policy.features import keypoint_features, state_features
from play_learn.policy.tracking import KEYPOINTS
from play_learn.policy.training import train

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _one_thread():
    """The other core has tests of its own."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def lessons(count, **options):
    rng = np.random.default_rng(0)
    return [lesson(cup_at(rng), **options) for _ in range(count)]


@torch.no_grad()
def misses_m(folder):
    """How far from cups that it has not seen the policy means to grasp."""
    (card, network), rng, found = load_policy(folder), np.random.default_rng(1), []
    for cup_m in (cup_at(rng) for _ in range(10)):
        numbers = [state_features(START[None], np.array([False]), np.array([0]), 1)]
        if card.things:
            numbers.append(
                keypoint_features(
                    START[None], np.tile(cup_m, (1, 1, KEYPOINTS, 1)), np.array([[[True, False]]])
                )
            )
        observed = network.observe(
            torch.from_numpy(np.hstack(numbers)), torch.from_numpy(picture_of(cup_m)[None, None])
        )
        action = Action.decoded(
            START, network.sample(observed, 1, torch.Generator().manual_seed(0))[0, 0].numpy(), cup_m[None]
        )
        assert (action.toggles, action.finishes) == (True, False)
        found.append(np.linalg.norm(START[:3, 3] + action.offsets[-1, :3] - cup_m))
    return np.median(found)


@pytest.mark.parametrize("has_pictures", [False, True])
def test_it_learns_to_go_to_where_the_cup_is(tmp_path, has_pictures):
    examples = Examples(lessons(60, has_pictures=has_pictures), failures=True)
    card = card_of(examples, steps=1000, learning_rate=0.004, image_channels=8, image_batch=16)
    curve = train(examples, card, tmp_path, CPU)
    assert curve[-1][2] < curve[0][2] / 5
    # The middle of the cups' range is 8 cm off.
    assert misses_m(tmp_path) < 0.035
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "curve.csv").read_text().splitlines()[-1].startswith("1000,")


def test_a_run_that_is_broken_off_ends_as_an_unbroken_one_does(tmp_path):
    examples = Examples([*lessons(3), lesson(PLACE * (1, -1, 1), succeeded=False)], failures=True)
    card, (whole, broken) = card_of(examples, steps=20), (tmp_path / name for name in "ab")
    whole.mkdir(), broken.mkdir()
    train(examples, card, whole, CPU)

    def interrupt(step, loss):
        if step == 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(examples, card, broken, CPU, interrupt)
    assert load_policy(broken)[0].step == 12
    taken = []
    train(examples, card, broken, CPU, lambda step, loss: taken.append(step))
    assert taken == list(range(13, 21))
    assert (broken / POLICY_FILE).read_bytes() == (whole / POLICY_FILE).read_bytes()
    with pytest.raises(BadInput, match="other width"):
        train(examples, card_of(examples, width=32), broken, CPU)


def test_a_finished_checkpoint_takes_other_data_only_with_more_steps(tmp_path):
    few, more = (Examples(lessons(count), failures=True) for count in (2, 3))
    for _ in range(2):
        train(few, card_of(few, steps=3), tmp_path, CPU)
    whole = (tmp_path / POLICY_FILE).read_bytes()
    for examples, seed in ((more, 0), (few, 1)):
        with pytest.raises(BadInput, match="3 steps with other data or settings"):
            train(examples, card_of(examples, steps=3, seed=seed), tmp_path, CPU)
    assert (tmp_path / POLICY_FILE).read_bytes() == whole
    train(more, card_of(more, steps=5), tmp_path, CPU)
    assert load_policy(tmp_path)[0].episodes == 3
    (tmp_path / TRAINING_FILE).write_bytes(whole)
    with pytest.raises(BadInput, match="holds no training to resume"):
        train(more, card_of(more, steps=9), tmp_path, CPU)


def test_a_failure_lends_its_grasp_and_whatever_other_task_it_did():
    cup_m = np.array([0.5, -0.1, 0.03])
    good = [lesson(cup_m), lesson(cup_m, task="shelve")]
    failed = lesson(cup_m, succeeded=False, achieved=("shelve",))
    alone, helped = (Examples([*good, failed], failures) for failures in (False, True))
    assert (alone.episodes, len(alone.bad), helped.episodes, helped.relabelled) == (2, 0, 3, 1)
    count, reaching = len(failed.holds), int((~failed.moments.grasping).sum())
    assert np.bincount(alone.good[:, 1]).tolist() == [count, count]
    assert np.bincount(helped.good[:, 1]).tolist() == [count + reaching, 2 * count]
    assert np.bincount(helped.bad[:, 1]).tolist() == [count - reaching]
    with pytest.raises(BadInput, match="no episode is a success"):
        Examples([failed], failures=True)


def test_what_is_no_checkpoint_is_refused_by_name(tmp_path):
    examples = Examples(lessons(1), failures=True)
    train(examples, card_of(examples, steps=1), tmp_path, CPU)
    whole = (tmp_path / POLICY_FILE).read_bytes()
    torch.save({"weights": 1}, tmp_path / "pickled")
    (tmp_path / "cut").write_bytes(whole[:-9])
    (tmp_path / "newer").write_bytes(whole.replace(b'format_version\\":1', b'format_version\\":2'))
    safetensors.torch.save_file({"weight": torch.zeros(1)}, tmp_path / "other")
    write_tensors(tmp_path / "vast", card_of(examples, width=4096, depth=32), {"weight": torch.zeros(1)})
    write_tensors(tmp_path / "coarse", card_of(examples), {"weight": torch.zeros(1).to(torch.float8_e4m3fn)})
    for name, words in {
        "vast": "not a policy's",
        "coarse": "not float32",
        "pickled": "not a whole checkpoint",
        "cut": "not a whole checkpoint",
        "other": "not a whole checkpoint",
        "newer": "upgrade",
        "gone": "no such file",
        TRAINING_FILE: "not a policy's",
    }.items():
        with pytest.raises(BadInput, match=f"{name}: .*{words}"):
            load_policy(tmp_path / name)
