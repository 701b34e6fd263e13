# playcall test examples/haircut.yaml
now: 2027-03-03T10:00:00Z
tests:
  - name: a correction is booked, and only after a yes
    turns:
      - caller: A fade on Friday, please
        expect: { slots: { service: fade, day: 2027-03-05 } }
      - caller: Actually, make it Saturday
      - caller: 3 pm
      - caller: Sam Okafor
        expect: { step: confirm, ended: false, says: [Saturday] }
      - caller: "Yes"
    expect: { outcome: booked, slots: { day: 2027-03-06, time: "15:00" }, confirmed: [service, day, time, name] }

  - name: a question about the price chooses nothing
    turns:
      - caller: How much is a fade?
    expect: { step: service, slots: { service: null }, says: ["$32"] }
