# For each label, a few things that one would see. They give the model reasons without any explanation.
#
# describe:
#   fight: [someone throws a punch, two people are grappling]
#   noFight: [people are walking, someone waits at a counter]

# Corrections to the vocabulary. build/concepts/vocabulary.html can write this file for you.
# Name a concept by any of its phrases. Whatever you edit here is kept through pruning.

rename:
  # the batter swung: the batter swings at the pitch
merge:
  # - [the ball went into the stands, the ball landed in the crowd]
split:
  # - [the pitch hit the dirt, the ball hit the dirt]
drop:
  # - the runner ran back
pin:
  # - the pitch was too high
add:
  # the ball leaves the field: [into the stands, in the crowd]
