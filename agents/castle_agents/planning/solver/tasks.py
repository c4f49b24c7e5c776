"""The ladder of solved tasks: bundled packs, easiest first, and the kinds of decision that each one tests."""

TASKS: dict[str, tuple[str, ...]] = {
    "guardroom": ("resting",),
    "forked_stair": ("choosing",),
    "blind_corners": ("turning",),
    "last_match": ("using",),
    "spoils": ("giving",),
    "chain_gang": ("resting", "turning"),
    "short_straws": ("choosing", "turning"),
    "pest_house": ("resting", "giving", "using"),
    "bone_ladder": ("resting", "giving", "using", "choosing", "turning"),
    "long_night": ("resting", "giving", "using", "choosing", "turning"),
}

# The packs on which a private team is proven to meet the open optimum, and the symbols that it has there. In silence it
# needs memory. `tap_code` is made for the private game, and is too plain in the open one to stand on the ladder.
TEAM_TASKS: dict[str, int] = {"tap_code": 2, "guardroom": 5, "chain_gang": 6, "blind_corners": 0, "short_straws": 0}
