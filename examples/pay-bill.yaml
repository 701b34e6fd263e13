# Takes a card payment. Start its backend first: cargo run -p playcall-mock --bin billing
persona: You are the payment line of Brookfield Water. Be brief and exact.

env:
  API: ${BILLING_URL:-http://127.0.0.1:8787}
  API_TOKEN: ${BILLING_TOKEN:-example-token}

journeys:
  bill:
    checkpoints:
      - id: account
        goal: Get the account number.
        say_verbatim: Brookfield Water payments. What's your four-digit account number?
        slots:
          account: { required: true, pattern: '\d{4}', ask: "What's the account number?" }
        advance_when:
          - { when: slots.account is not None, judge: expr, to: balance }

      - id: balance
        pipeline: look_up
        say_verbatim: "Your balance is ${{ '%.2f' | format(results.account.data.balance) }}."
        advance_when:
          - { when: pipeline.ok, judge: expr, to: details }

      - id: details
        goal: Get the amount and the card.
        guidance: Ask how much they want to pay, then for the card number.
        slots:
          amount: { type: float, required: true, min: 1, max: 1000, ask: "How much would you like to pay?" }
          card_number: { required: true, min: 15, max: 19, ask: "What's the long number on the card?" }
        advance_when:
          - when: slots.amount is not None and slots.card_number is not None
            judge: expr
            to: charge

      # The charge waits until the account, the amount and the card have been read back and agreed to.
      - id: charge
        gate: hard
        pipeline: charge
        say_verbatim: "That's paid. Your receipt number is {{ results.payment.data.receipt }}. Goodbye!"
        terminal: true
        outcome: paid

      - id: no_account
        say_verbatim: I can't find that account. Please check your bill and call again.
        terminal: true
        outcome: no_account

      - id: declined
        say_verbatim: I'm sorry, the card was declined and nothing was charged. Please call again with another card.
        terminal: true
        outcome: declined

tools:
  - id: get_account
    url: "{{ env.API }}/accounts/{{ slots.account }}"
    headers: &auth { Authorization: "Bearer {{ env.API_TOKEN }}" }
    store_response_as: account

  - id: take_payment
    method: POST
    url: "{{ env.API }}/accounts/{{ slots.account }}/payments"
    headers: *auth
    body: { amount: "{{ slots.amount }}", card: "{{ slots.card_number }}" }
    store_response_as: payment
    timeout: 8

pipelines:
  - id: look_up
    steps: [{ tool: get_account, on: { http_404: no_account } }]
  - id: charge
    steps: [{ tool: take_payment, on: { http_402: declined } }]
