env: { API: "http://127.0.0.1:9" }
journeys:
  main:
    checkpoints:
      - id: ask
        guidance: "Mention {{ env.API }} and {{ results.quotes.data }}."
        slots: { total: { authoritative: true }, day: { invalidates: [tme] } }
        advance_when:
          - { when: It is agreed., to: pay, requires: [total] }
          - { when: pipeline.ok, judge: expr, to: done }
      - { id: pay, on_enter: [charge] }
      - { id: forgotten, terminal: true }
      - { id: done, terminal: true, slots: { rating: int } }
tools:
  - { id: charge, method: POST, url: "{{ env.APi }}/charges", store_response_as: quote }
