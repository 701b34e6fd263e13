//! The backend of `examples/pay-bill.yaml`: a water company's accounts, kept in memory.

use std::collections::HashMap;
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use playcall_mock::{Request, Response, serve_example};
use serde_json::{Value, json};

const PORT: u16 = 8787;
const DECLINED_CARD_ENDS: &str = "0002";
const SLOW_CARD_ENDS: &str = "0119";

struct Billing {
    balances: HashMap<String, f64>,
    /// The receipt for each idempotency key.
    receipts: HashMap<String, Value>,
}

fn main() -> ExitCode {
    let balances = HashMap::from([("1001".to_owned(), 84.5), ("1002".to_owned(), 230.0)]);
    let billing = Mutex::new(Billing { balances, receipts: HashMap::new() });
    let about = format!(
        "The accounts are 1001 and 1002.\nA card ending in {DECLINED_CARD_ENDS} is declined, and one ending in {SLOW_CARD_ENDS} is charged but times out."
    );
    serve_example(PORT, &about, move |request| {
        billing.lock().unwrap_or_else(PoisonError::into_inner).answer(request)
    })
}

impl Billing {
    fn answer(&mut self, request: &Request) -> Response {
        if request.header("authorization").is_none_or(|header| !header.starts_with("Bearer ")) {
            return Response::error(401, "no token");
        }
        let parts: Vec<_> = request.path.split('/').skip(1).collect();
        match (request.method.as_str(), &parts[..]) {
            ("GET", ["accounts", account]) if let Some(balance) = self.balances.get(*account) => {
                Response::json(200, json!({"balance": balance}))
            }
            ("POST", ["accounts", account, "payments"]) if self.balances.contains_key(*account) => {
                self.charge(account, request)
            }
            _ => Response::error(404, "no such account"),
        }
    }

    fn charge(&mut self, account: &str, request: &Request) -> Response {
        let (Some(key), Some(card), Some(amount)) = (
            request.header("idempotency-key"),
            request.body["card"].as_str(),
            request.body["amount"].as_f64(),
        ) else {
            return Response::error(400, "a payment needs an idempotency key, a card and an amount");
        };
        if let Some(receipt) = self.receipts.get(key) {
            return Response::json(200, receipt.clone());
        }
        if card.ends_with(DECLINED_CARD_ENDS) {
            println!("declined {amount} for account {account}");
            return Response::error(402, "the card was declined");
        }
        self.balances.entry(account.to_owned()).and_modify(|balance| *balance -= amount);
        let receipt = json!({"receipt": format!("R{}", 101 + self.receipts.len())});
        println!("charged {amount} to account {account}: {receipt}");
        self.receipts.insert(key.to_owned(), receipt.clone());
        Response::json(201, receipt)
            .first_token_delay(Duration::from_secs(if card.ends_with(SLOW_CARD_ENDS) { 60 } else { 0 }))
    }
}
