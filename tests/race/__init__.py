"""Race, a toy game that was made from the guide to adding one.

Three players get ten cards each from eight ranks. They play singles and pairs, and the first one
out wins the stake from each of the others.
"""

import envs

envs.register_game("race", "tests.race.game:Race")
