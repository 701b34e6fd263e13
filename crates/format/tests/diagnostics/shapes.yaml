playbook:
  - id: a
    say: {{ greeting }}
    say: Again.
  - id: b
    purpose: {note: here}
