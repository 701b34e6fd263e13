//! What a playbook needs beyond passing `check`: a goodbye, and a hard gate where money or identity is at stake.

use playcall_format::Playbook;
use playcall_format::text::mentions;

const MONEY: &str = "pay, pays, paying, payment, payments, charge, deposit, deposits, refund, refunds, donate, donation, \
    donations, pledge, pledges, money, funds, debt, bill, invoice, purchase, buy, card, top up, amount";
const IDENTITY: &str = "verify, verifies, verifying, verification, authenticate, identity, password, pin, passport, ssn, \
    social security, birth, dob, account number, policy number, member id, membership number, security question";

/// Whether the text holds one of these comma-separated phrases, as whole words.
pub(super) fn mentions_any(text: &str, phrases: &str) -> bool {
    phrases.split(',').any(|phrase| mentions(text, phrase))
}

pub(super) fn needs_a_gate(text: &str) -> bool {
    mentions_any(text, MONEY) || mentions_any(text, IDENTITY)
}

pub(super) fn shortcomings(playbook: &Playbook) -> Vec<String> {
    let mut found = Vec::new();
    if !playbook.interrupts.iter().any(|interrupt| playbook.steps[interrupt.to].outcome.is_some()) {
        found.push("There is no goodbye interrupt that leads to a terminal step.".to_owned());
    }
    let is_gated = |key: &String| {
        let requires =
            |step: &playcall_format::Step| step.rules.iter().any(|rule| rule.requires.contains(key));
        playbook.steps.values().any(|step| step.hard && requires(step))
    };
    let exposed = playbook.slots.values().filter(|slot| needs_a_gate(&slot.label()) && !is_gated(&slot.key));
    found.extend(exposed.map(|slot| {
        format!("`{}` is money or identity, but no step with `gate: hard` requires it.", slot.key)
    }));
    found
}
