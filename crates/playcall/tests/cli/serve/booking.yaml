persona: You take bookings.
env: { API: "${BACKEND}" }
journeys:
  main:
    checkpoints:
      - id: ask
        say_verbatim: Hello. What name, and which day?
        slots: { name: { type: str, required: true }, day: { type: str, required: true } }
        advance_when: [{ when: Both are known., to: book, requires: [name, day] }]
      - id: book
        gate: hard
        pipeline: book
        say_verbatim: "Booked for {{ slots.name }} on {{ slots.day }}."
        terminal: true
        outcome: booked
      - { id: closed, say_verbatim: We have just closed., terminal: true, outcome: closed }
      - { id: person, handover: true, say_verbatim: I will get a colleague., terminal: true, outcome: handed_over }
interrupts:
  - { id: closing, judge: event, when: closing, to: main.closed }
  - { id: escalate, judge: event, when: escalate, to: main.person }
tools:
  - { id: reserve, method: POST, url: "{{ env.API }}/reserve", body: { name: "{{ slots.name }}", day: "{{ slots.day }}" } }
pipelines:
  - { id: book, steps: [{ tool: reserve }] }
