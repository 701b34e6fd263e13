# A simple-format gate that writes on leaving, and can be come back to.
playbook:
  - id: pay
    say: Ask who to pay, how much, and for the card.
    collect: { payee: str, amount: int, card: str, fee: { type: int, authoritative: true } }
    gate: hard
    turn_budget: 3
    run: [pay]
    say_verbatim: "SUCCESS pay {{ amount }} {{ payee }}."
    done_when: The caller wants it paid.
  - id: more
    say: Ask whether there is more.
    done_when: There is no more.
    branches: [{ when: There is another payment., to: pay }]
  - { id: done, say: Say goodbye., terminal: true }
  - { id: help, say: Explain the fees. }
interrupts: [{ id: aside, when: The caller asks about fees., to: help, resume: true }]
tools:
  - { id: pay, method: POST, url: "http://backend/pay", body: { amount: "{{ amount }}", payee: "{{ payee }}", card: "{{ card }}" } }
  - { id: look, url: "http://backend/look" }
pipelines: [{ id: look, steps: [look] }]
handlers: [{ id: ping, on: webhook.ping, pipeline: look }]
