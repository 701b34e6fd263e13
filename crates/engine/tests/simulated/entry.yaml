# A soft step before a hard one that looks something up and then writes twice, with retries.
journeys:
  main:
    checkpoints:
      - id: collect
        guidance: Ask who to pay and how much.
        slots: { payee: { required: true }, amount: { type: int, required: true } }
        turn_budget: 4
        advance_when: [{ when: Both are known., to: pay, requires: [payee, amount] }]
      - id: pay
        gate: hard
        pipeline: pay
        say_verbatim: "SUCCESS pay {{ slots.amount }} {{ slots.payee }}."
        advance_when: [{ when: pipeline.ok, judge: expr, to: after }]
      - id: after
        guidance: Ask whether that is all.
        advance_when: [{ when: It is., to: done }, { when: They want to start again., to: collect }]
      - { id: done, say_verbatim: Goodbye., terminal: true }
tools:
  - { id: look, url: "http://backend/look/{{ slots.payee }}" }
  - { id: reserve, method: POST, url: "http://backend/reserve", body: &body { amount: "{{ slots.amount }}", payee: "{{ slots.payee }}" }, idempotent: true }
  - { id: pay, method: POST, url: "http://backend/pay", body: *body }
  - { id: status, url: "http://backend/status" }
pipelines:
  - id: pay
    steps: [look, reserve, { tool: pay, on: { failed: { retry: 1, on_exhaust: collect } } }]
  - { id: status, steps: [status] }
handlers: [{ id: ping, on: webhook.ping, pipeline: status }]
