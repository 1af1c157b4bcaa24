# Model-written, before any result was seen.
describe:
  fight: [someone throws a punch, two people are grappling, someone kicks another person, people are shoving each other]
  noFight: [people are walking, people are standing still, people are sitting, someone waits at a counter]
