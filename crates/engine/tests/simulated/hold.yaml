# A write that a correction can undo, and a webhook that routes.
journeys:
  main:
    checkpoints:
      - id: collect
        gate: hard
        guidance: Ask who to pay and how much.
        slots: { payee: { required: true }, amount: { type: int, required: true } }
        advance_when: [{ when: Both are right., to: hold }]
      - id: hold
        on_enter: [hold]
        say_verbatim: "SUCCESS hold {{ slots.amount }} {{ slots.payee }}."
        auto: true
        advance_when: [{ when: It is held., to: wait }]
      - { id: wait, guidance: Wait for the bank. }
      - { id: notice, guidance: Say that the bank is slow., advance_when: [{ when: They understand., to: collect }] }
tools:
  - id: hold
    method: POST
    url: "http://backend/hold"
    body: { amount: "{{ slots.amount }}", payee: "{{ slots.payee }}" }
    store_response_as: hold
    tier: compensable
    compensate: release
  - { id: release, method: DELETE, url: "http://backend/undo/{{ results.hold.data.id }}" }
  - { id: status, url: "http://backend/status" }
pipelines: [{ id: status, steps: [{ tool: status, on: { failed: notice } }] }]
handlers: [{ id: ping, on: webhook.ping, pipeline: status }]
