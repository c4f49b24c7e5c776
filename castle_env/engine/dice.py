"""Reading a die. Faces are numbered as in `codes.FACES`: the three singles, then the three doubles."""

from castle_env.compiler.decorators import inlined
from castle_env.engine.bits import bit
from castle_env.engine.state import Game, PackRecord
from castle_env.packs.codes import NEEDS, TRAIT_COUNT

ANY_DOUBLE = 1 << NEEDS.index("double")


@inlined
def face_on(game: Game, pack: PackRecord, seat: int, side: int) -> int:
    return pack.characters[game.character[seat]].die[side]


@inlined
def is_double(face: int) -> bool:
    return face > TRAIT_COUNT


@inlined
def trait_of(face: int) -> int:
    return face - 1 - TRAIT_COUNT * is_double(face)


@inlined
def meets(face: int, need: int) -> bool:
    return need & (bit(trait_of(face)) | ANY_DOUBLE * is_double(face)) != 0
