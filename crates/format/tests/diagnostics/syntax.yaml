playbook:
  - id: a
    say: Ask: which day?
