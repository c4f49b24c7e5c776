"""The `rgb_array` mode."""

from dataclasses import replace
from itertools import combinations

import gymnasium
import numpy as np
import pytest

from castle_env import dark_castle_v0
from castle_env.packs.codes import FACES
from castle_env.packs.limits import MAX_DEALT
from castle_env.render.art import PORTRAITS
from castle_env.render.picture import SIZE, draw_table
from castle_env.render.picture.canvas import Box, Canvas, Paragraph
from support.private import Party
from support.showing import ACCENTED, crowded_pack, hostile_pack, own_party, random_game, scenes


def assert_tidy(scene):
    canvas = draw_table(scene)
    assert canvas.shortened == []
    for box in canvas.occupied:
        assert min(box.left, box.top, SIZE[0] - box.right, SIZE[1] - box.bottom) >= 0
    for a, b in combinations(canvas.occupied, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top


def busiest(games):
    """The fullest table in each situation."""

    def load(scene):
        held = sum(len(each.hands) + len(each.incoming) + bool(each.roll) for each in scene.prisoners)
        return held + len(scene.enemy) + 3 * len(scene.drawn)

    return {scene.situation: scene for scene in sorted(games, key=load)}


@pytest.mark.parametrize(
    ("size", "letters"),
    [(1, ACCENTED), (2, ACCENTED), (3, ACCENTED), (4, ACCENTED), (4, "W")],
    ids=lambda each: str(each)[0],
)
def test_nothing_overlaps_or_is_cut_off_at_the_limits(size, letters):
    pack = crowded_pack(letters)
    party = own_party(pack, size)
    found = busiest(scenes(0, pack=pack, characters=party) + scenes(0, pack=pack, characters=party, health=4))
    assert {"fight", "choice", "trade", "door", "lost"} <= found.keys()
    for scene in found.values():
        assert_tidy(scene)


@pytest.mark.slow
@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_every_frame_of_whole_games_is_tidy(size):
    pack = crowded_pack()
    games = scenes(1, pack=pack, characters=own_party(pack, size)) + scenes(1, num_players=size, health=99)
    assert {"won", "fight", "trade"} <= {scene.situation for scene in games}
    for scene in games:
        assert_tidy(scene)


def test_escapes_and_the_longest_castle_fit():
    pack = hostile_pack()
    for scene in busiest(scenes(0, pack=pack, characters=own_party(pack, 3))).values():
        assert_tidy(replace(scene, length=MAX_DEALT + 2))


def test_text_that_cannot_fit_is_reported_and_stays_in_its_box():
    canvas, box = Canvas((100, 100)), Box(10, 10, 40, 20)
    canvas.text(box, 12, Paragraph("word " * 50))
    assert canvas.shortened
    assert all(each.right <= box.right and each.bottom <= box.bottom for each in canvas.occupied)


def test_the_font_has_each_accented_letter():
    def drawn(letter, bold):
        canvas = Canvas((40, 40))
        canvas.text(Box(0, 0, 40, 40), 20, Paragraph(letter, bold=bold))
        return canvas.image.tobytes()

    for bold in (False, True):
        assert drawn("\u4e00", bold) not in {drawn(letter, bold) for letter in ACCENTED + "…•»"}


def test_faces_differ_by_shape_in_one_ink():
    shapes = []
    for face in FACES[1:]:
        canvas = Canvas((32, 32))
        canvas.art(face, 0, 0, 32)
        pixels = np.array(canvas.image)
        assert (pixels[..., 0] == pixels[..., 1]).all()
        shapes.append(pixels[..., 0] > 127)
    assert min((a != b).mean() for a, b in combinations(shapes, 2)) > 0.05


def test_every_face_of_a_prisoners_die_is_drawn():
    scene = scenes(0, num_players=4, max_steps=1)[0]
    *others, last = scene.prisoners
    dice = [("might",) * 6, *(tuple("wisdom" if n == odd else "might" for n in range(6)) for odd in range(6))]
    pictures = {draw_table(replace(scene, prisoners=(*others, replace(last, die=die)))).image.tobytes() for die in dice}
    assert len(pictures) == len(dice)


def test_the_picture_names_the_step_the_agents_the_legal_actions_and_who_sees_what(monkeypatch):
    written = []
    monkeypatch.setattr(
        Canvas, "text", lambda _, box, size, *lines, **__: written.extend(each.text for each in lines) or 0
    )
    party = Party("damage: {who: you, amount: 2}", render_mode="rgb_array").alone(0, "turn_card")
    party.env.match.step(0)
    party.env.render()
    for words in ("Step 4", "player_2", "1", "turn_card", "only player_1 sees this side", "player_2 answers too: 0, 1"):
        assert words in written
    assert "player_0 answered pass, in secret" in written


def test_no_two_prisoners_look_alike_and_a_double_shows_its_shield():
    def drawn(name):
        canvas = Canvas((48, 48))
        canvas.art(name, 0, 0, 48)
        return np.array(canvas.image.convert("L")) > 60

    assert min((drawn(a) != drawn(b)).mean() for a, b in combinations(PORTRAITS, 2)) > 0.08
    pack = crowded_pack()
    party = scenes(0, pack=pack, characters=["Cook", *own_party(pack, 2), "Abbot"], max_steps=1)[0].prisoners
    assert [each.portrait for each in party] == ["cook", "miller", "smith", "abbot"]
    assert (drawn("might")[24, 4], drawn("double might")[24, 4], drawn("double might")[44, 8]) == (True, False, True)


def test_frames_have_one_size_and_follow_the_game():
    env = dark_castle_v0.env(chapters=1, render_mode="rgb_array")
    frames = [env.render() for _ in random_game(env, 0)]
    assert {(frame.shape, frame.dtype.name) for frame in frames} == {((SIZE[1], SIZE[0], 3), "uint8")}
    assert not np.array_equal(frames[0], frames[1])
    assert np.array_equal(frames[-1], env.render())


def test_record_video(tmp_path):
    pytest.importorskip("moviepy", reason="Gymnasium's RecordVideo needs moviepy")
    env = gymnasium.make("castle_env:DarkCastle-v0", render_mode="rgb_array", max_steps=3)
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path / "videos"))
    _, info = env.reset(seed=0)
    while not env.unwrapped.batch.finished[0]:
        *_, info = env.step(info["action_mask"].argmax())
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    assert video.stat().st_size > 10_000
