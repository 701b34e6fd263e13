llm: { provider: openai, model: "x@http://example.com/v1" }
lines: { read_back: "Please confirm.", ask: "Your {lable}?" }
journeys:
  a.b:
    checkpoints:
      - id: one
        pipeline: bok
        say_verbatim: "Hi {{ slots.name"
        advance_when:
          - { when: "slots.n >", judge: expr, to: two }
          - { when: "lenght(slots.n)", judge: expr, to: one }
tools:
  - { id: t, url: "${API}/x", method: FETCH, store_response_as: pipeline, compensate: t }
  - { id: m, type: mcp, server: crm }
pipelines:
  - id: book
    steps: [{ tool: u, on: { fail: one, failed: { retry: 11 } } }]
handlers: [{ id: h, on: paid, pipeline: book }]
