persona:
  nam: Ada
language_lock: true
timezone: Mars/Olympus
playbook:
  - id: ask
    Say: Ask for the city.
    collect: { city: strng, size: { type: enum } }
    require: [cty]
    gate: firm
    then: finsh
    outcome: early
  - id: ask
  - purpose: No id.
  - id: offer
    say: Offer {{ slots.citty }}, or {{ the other one }}.
    turn_budget: many
    branches:
      - { when: Again., to: offer }
      - { when: Done., to: finish }
      - { to: ask }
  - id: finish
    then_say: Bye.
interrupts:
  - { when: Bye., to: main.leave }
