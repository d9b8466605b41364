from ladder.compat.moves import forward

forward(__name__, "ladder.compat.format_1_models")
