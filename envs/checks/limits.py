"""Bounds on input, all far above real use. docs/files.md lists them."""

CARD_TEXT_LENGTH = 1_000
FILE_BYTES = 1 << 20  # a config, a deal file, or one line of a file of deals
NESTING = 32
MOVES_IN_A_DEAL = 1_000
BATCH_SIZE = 1 << 20
STEPS = 10**12  # in one call
SEED = (1 << 64) - 1
