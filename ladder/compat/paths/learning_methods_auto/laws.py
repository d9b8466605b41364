from ladder.compat.moves import forward

forward(__name__, "ladder.curves.lawful")
