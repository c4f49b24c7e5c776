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
